<?php
namespace QueueTriage;

// ---- systemd, PM2 and runit

class Systemd extends Manager
{
    const SHOWN_KEYS = "/^(ExecStart|Restart[A-Za-z]*|User|WorkingDirectory|TimeoutStopSec|Standard(Output|Error))=/";

    private $units, $configuration = [];

    public static function find(Pool $pool): ?Manager
    {
        $units = [];
        foreach ($pool->workers + $pool->wrappers as $pid => $_) {
            $units[] = (string) found("/\/system\.slice\/(?:.*\/)?([^\/]+\.service)$/m", read("/proc/$pid/cgroup"));
        }
        // These merely host a worker that something else started.
        $units = preg_grep("/^(supervisor|cron|pm2|runit|ssh|docker|containerd|$)/", $units, PREG_GREP_INVERT);
        foreach (is_installed("systemctl") ? unit_files(WORKER_COMMAND) : [] as $file) {
            $template = found("/^(.*@)\.service$/", basename($file));
            $instances = $template ? words(run(["systemctl", "list-units", "--all", "--plain", "--no-legend", "$template*"])) : [];
            $units = array_merge($units, $template ? preg_grep("/@.+\.service$/", $instances) : [basename($file)]);
        }
        return $units && is_installed("systemctl") ? new Systemd(array_unique($units)) : null;
    }

    private function __construct(array $units)
    {
        $this->units = $units;
        foreach ($units as $unit) {
            $shown = preg_grep(self::SHOWN_KEYS, lines(run(["systemctl", "cat", $unit])));
            array_push($this->configuration, "$ systemctl cat $unit", ...$shown);
            $this->workerPids[] = (int) found("/^MainPID=(\d+)/m", run(["systemctl", "show", "--property=MainPID", $unit]));
        }
    }

    public function configuration(): array { return $this->configuration; }

    public function status(): array
    {
        return flatten(array_map(function ($unit) {
            return typed("systemctl", "status", $unit, "--no-pager", "--full", "--lines=0");
        }, $this->units));
    }

    public function log(): array
    {
        $lines = [];
        foreach (system_facts("journal") as $json) {
            $entry = (array) json_decode($json, true);
            if (is_string($entry["MESSAGE"] ?? null) && in_array($entry["UNIT"] ?? $entry["_SYSTEMD_UNIT"] ?? "", $this->units, true)) {
                $stamp = date("Y-m-d\TH:i:sO", intdiv($entry["__REALTIME_TIMESTAMP"], 1000000));
                $lines[] = "$stamp " . php_uname("n") . " " . ($entry["SYSLOG_IDENTIFIER"] ?? "php") . "[$entry[_PID]]: $entry[MESSAGE]";
            }
        }
        $shown = fitting(output_lines(recent($lines)), 20000);
        return $shown ? array_merge(["$ journalctl -u " . implode(" -u ", $this->units)], $shown)
            : [skipped("the journal shows this user nothing")];
    }
}

// The units of this app whose command matches.
function unit_files(string $command): array
{
    return array_filter(paths("/etc/systemd/system/*.service", "/lib/systemd/system/*.service"), function ($file) use ($command) {
        $lines = implode("\n", preg_grep("/^(ExecStart|WorkingDirectory)=/", lines(read($file))));
        return preg_match($command, $lines) && mentions_app($lines);
    });
}

// Any pm2 command starts a daemon where none runs, so only a running daemon is asked, and only that of this user.
class Pm2 extends Manager
{
    private $home, $node, $apps = [];

    public static function find(Pool $pool): ?Manager
    {
        foreach (matching($pool->processes, "/^PM2 v.*God Daemon/") as $daemon) {
            // The title names its folder, but a long title is cut short. Its output goes to pm2.log in that folder.
            foreach ([(string) found("/\((.*?)\)/", $daemon->command), dirname($daemon->link("fd/1"))] as $home) {
                $knows_app = $pool->descendsFrom($daemon->pid) || is_in_app($daemon->link("cwd")) || mentions_app(read("$home/dump.pm2"));
                $is_ours = $knows_app && $daemon->uid === own_uid() && (int) read("$home/pm2.pid") === $daemon->pid;
                if ($is_ours && ($pm2 = new Pm2($home, $daemon))->apps) {
                    return $pm2;
                }
            }
        }
        return null;
    }

    private function __construct(string $home, Process $daemon)
    {
        [$this->home, $this->node, $this->pids] = [$home, $daemon->link("exe"), [$daemon->pid]];
        $list = json_decode((string) found("/^(\[[{\]].*)/m", $this->ask("jlist")), true);
        if ($list === null) {
            throw new \RuntimeException("pm2 is not on the PATH, or did not answer in time");
        }
        foreach ($list as $listed) {
            $app = $listed["pm2_env"];
            $command = implode(" ", array_merge([$app["pm_exec_path"]], (array) ($app["args"] ?? [])));
            if (preg_match(WORKER_COMMAND, $command) && mentions_app("$app[pm_cwd] $command")) {
                $this->apps[$listed["pm_id"]] = ["command" => $command] + $app;
            }
        }
    }

    private function ask(string $command): string
    {
        $environment = ["PM2_HOME" => $this->home, "PATH" => dirname($this->node) . ":" . getenv("PATH"), "NO_COLOR" => "1"];
        return run(["pm2", $command], ["seconds" => 8, "environment" => $environment + getenv()]);
    }

    public function configuration(): array { return array_column($this->apps, "command"); }

    public function workerLogs(): array
    {
        return array_merge(array_column($this->apps, "pm_out_log_path"), array_column($this->apps, "pm_err_log_path"));
    }

    public function status(): array
    {
        $our_rows = "/^\(failed|^\S+ +(id|" . implode("|", array_keys($this->apps)) . ") .* .* .* /";
        return array_merge(["$ pm2 list"], preg_grep($our_rows, lines($this->ask("list"))));
    }

    public function log(): array
    {
        return manager_log("$this->home/pm2.log", array_column($this->apps, "name"));
    }
}

class Runit extends Manager
{
    private $services = [];

    public static function find(Pool $pool): ?Manager
    {
        $runit = new Runit();
        $services = array_fill_keys(array_filter(array_map("realpath", paths("/etc/service/*", "/var/service/*", "/service/*"))), null);
        foreach (matching($pool->processes, "/^(\S*\/)?runsv /") as $pid => $runsv) {
            $name = words($runsv->command)[1] ?? "";
            $folder = $runsv->link("cwd") ?: (paths($name, "/etc/service/$name", "/var/service/$name", "/service/$name")[0] ?? "");
            if ($runsv->isTrusted() && $folder) {
                $services[realpath($folder)] = $pid;
            }
        }
        foreach ($services as $service => $pid) {
            $script = read("$service/run");
            if (($pid && $pool->descendsFrom($pid)) || (preg_match(WORKER_COMMAND, $script) && mentions_app($script))) {
                $runit->services[] = $service;
                $runit->workerPids = $runit->pids = array_filter(array_merge($runit->pids, [$pid]));
            }
        }
        return $runit->services ? $runit : null;
    }

    public function configuration(): array
    {
        $scripts = array_map(function ($service) { return lines(read("$service/run")); }, $this->services);
        return preg_grep(WORKER_COMMAND, preg_grep("/^\s*#/", flatten($scripts), PREG_GREP_INVERT));
    }

    public function status(): array
    {
        return flatten(array_map(function ($service) {
            $manager = row("manager", ["name" => "runit", "running" => (bool) $this->pids, "service" => $service]);
            return is_writable("$service/supervise/ok") ? typed("sv", "status", $service) : [$manager];
        }, $this->services));
    }

    public function log(): array { return []; }

    public function workerLogs(): array
    {
        return array_map(function ($service) {
            $folder = (string) found("/svlogd.* (\S+)\s*$/m", read("$service/log/run"));
            return (strpos($folder, "/") === 0 ? "" : "$service/log/") . "$folder/current";
        }, $this->services);
    }
}
