<?php
namespace QueueTriage;

// ---- Processes. These come from /proc, because most container images have no ps.

const WORKER_COMMAND = "/artisan\b.* (queue:work|queue:listen|horizon|horizon:work|horizon:supervisor)(?![a-z:])/";
const OPTION_WITH_VALUE = "/^--(queue|name|delay|backoff|max-jobs|max-time|memory|sleep|rest|timeout|tries|env)$/";

class Process
{
    public $pid, $parent, $uid, $state, $started, $cpuSeconds, $wakings, $command;

    public static function find(int $pid): ?Process
    {
        $process = new Process();
        $process->command = trim(strtr(read("/proc/$pid/cmdline"), "\0\n", "  "));
        $stat = explode(" ", preg_replace("/^.*\) /s", "", read("/proc/$pid/stat")));
        $status = read("/proc/$pid/status");
        if ($process->command === "" || count($stat) < 20 || $status === "") {
            return null;
        }
        [$process->pid, $process->state, $process->parent] = [$pid, $stat[0], (int) $stat[1]];
        $process->uid = (int) found("/^Uid:\s+(\d+)/m", $status);
        $process->wakings = (int) found("/^voluntary_ctxt_switches:\s+(\d+)/m", $status);
        // Linux counts these times in hundredths of a second.
        $process->started = (int) (microtime(true) - (float) read("/proc/uptime") + $stat[19] / 100);
        $process->cpuSeconds = intdiv($stat[11] + $stat[12], 100);
        return $process;
    }

    // Every process, by its pid.
    public static function all(): array
    {
        return array_column(array_filter(array_map([self::class, "find"], pids())), null, "pid");
    }

    // Anyone can start a process that looks like a worker. Only root, this user and the owner of the app, whose code
    // is run anyway, may name a file to read or a program to run.
    public function isTrusted(): bool { return in_array($this->uid, [0, own_uid(), fileowner(".")], true); }

    // Where "cwd", "exe" or "fd/1" points. Only the user of the process may see that.
    public function link(string $name): string { return $this->isTrusted() ? (string) @readlink("/proc/$this->pid/$name") : ""; }

    public function openFiles(): array
    {
        $descriptors = preg_filter("/^\d+$/", "fd/$0", @scandir("/proc/$this->pid/fd") ?: []);
        return preg_grep("/^\//", array_combine($descriptors, array_map([$this, "link"], $descriptors)));
    }

    public function environment(): array
    {
        preg_match_all("/([^=\\0]+)=([^\\0]*)/", $this->isTrusted() ? read("/proc/$this->pid/environ") : "", $pairs);
        return array_combine($pairs[1], $pairs[2]);
    }

    public function isPhp(): bool { return (bool) preg_match("/^(\S*\/)?\w*php[\d.]*(-cli)? /", $this->command); }
    public function isWorker(): bool { return $this->isPhp() && preg_match(WORKER_COMMAND, $this->command); }
    public function isShell(): bool { return (bool) preg_match("/^(\S*\/)?(a|ba|da)?sh /", $this->command); }

    // The folder of the artisan that it runs, or "" if that cannot be seen.
    public function appFolder(): string { return found("/ (\/\S*)\/artisan /", $this->command) ?? $this->link("cwd"); }

    // Its pid, that of its parent, and so on.
    public function lineage(): array
    {
        $parent = $this->parent ? Process::find($this->parent) : null;
        return array_merge([$this->pid], $parent ? $parent->lineage() : []);
    }

    // Whether it has pid 1, or only a start script or a small init stands above it.
    public function isCommandOfContainer(): bool
    {
        $parent = $this->parent ? Process::find($this->parent) : null;
        $only_starts = $parent && ($parent->isShell() || preg_match("/^(\S*\/)?(tini|dumb-init|docker-init)\S* .*artisan /", $parent->command));
        return $this->pid === 1 || ($only_starts && $parent->isCommandOfContainer());
    }

    public function asPsPrintsIt(): string
    {
        return sprintf("%7d %7d %-8s %-4s %11s %8s %s", $this->pid, $this->parent, user_name($this->uid), $this->state,
            duration(max(0, time() - $this->started)), duration($this->cpuSeconds), $this->command);
    }
}

function pids(): array { return array_map("intval", preg_grep("/^\d+$/", scandir("/proc", SCANDIR_SORT_NONE))); }
function own_uid(): int { return (int) found("/^Uid:\s+(\d+)/m", read("/proc/self/status")); }
function user_name(int $uid): string { return found("/^([^:\n]+):[^:\n]*:$uid:/m", read("/etc/passwd")) ?? (string) $uid; }
function duration(int $seconds): string { return ($seconds >= DAY ? intdiv($seconds, DAY) . "-" : "") . gmdate("H:i:s", $seconds); }

function matching(array $processes, string $pattern): array
{
    return array_intersect_key($processes, preg_grep($pattern, array_column($processes, "command", "pid")));
}

// Whether a path is the folder, artisan or storage of this app, in any of its releases.
function is_in_app(string $path): bool
{
    $folder = preg_replace("/(\/artisan|\/storage\/.*)?( \(deleted\))?$/", "", $path);
    $current = preg_replace("/\/releases\/[^\/]+\/?$/", "/current", $folder);
    return $folder !== "" && in_array(getcwd(), [@realpath($folder), @realpath($current)], true);
}

function mentions_app(string $text): bool
{
    return strpos($text, app_folder() . "/artisan") !== false
        || array_filter(preg_grep("/^\//", words(strtr($text, "=,", "  "))), __NAMESPACE__ . "\is_in_app");
}

// The folder as people know it, which may be a link.
function app_folder(): string { return realpath((string) getenv("PWD")) === getcwd() ? getenv("PWD") : getcwd(); }

// What the command line of a worker asks for. Null is the default.
function worker_options(string $command): array
{
    $kind = found(WORKER_COMMAND, $command);
    $words = words(preg_split("/[;|&>]/", explode(" $kind", strstr($command, "artisan"), 2)[1])[0]);
    [$named, $options] = [[], []];
    while (($word = array_shift($words)) !== null) {
        $word .= preg_match(OPTION_WITH_VALUE, $word) ? "=" . array_shift($words) : "";
        if (preg_match("/^--([\w-]+)=(.*)/", $word, $option)) {
            $options[$option[1]] = $option[2];
        } elseif (preg_match("/^[a-z]/i", $word)) {
            $named[] = $word;
        }
    }
    return [
        "kind" => $kind,
        "connection" => $named[$kind === "horizon:supervisor" ? 1 : 0] ?? null,
        "queues" => isset($options["queue"]) ? explode(",", $options["queue"]) : null,
        "timeout" => $options["timeout"] ?? ($kind === "horizon" ? null : 60),
    ];
}

// Counts the workers that start and end during the look. That shows a crash loop which no log does.
class Turnover
{
    private $pool, $since, $sightings, $alive = [], $started = 0, $lifetimes = [];

    public function __construct(Pool $pool)
    {
        [$this->pool, $this->since, $this->sightings] = [$pool, time(), array_fill_keys(pids(), 2)];
        array_map([$this, "follow"], $pool->workers);
    }

    public function __invoke(): void
    {
        clearstatcache();
        $pids = array_flip(pids());
        foreach (array_diff_key($this->alive, $pids) as $pid => $started) {
            $this->lifetimes[] = time() - $started;
            unset($this->alive[$pid]);
        }
        foreach (array_diff_key($pids, $this->alive) as $pid => $_) {
            // At first sight, a new process may still be a copy of its parent.
            $this->sightings[$pid] = ($this->sightings[$pid] ?? 0) + 1;
            $process = $this->sightings[$pid] <= 2 ? Process::find($pid) : null;
            if ($process && $process->isWorker() && $this->pool->owns($process)) {
                $this->started += (int) $this->follow($process);
            }
        }
    }

    // The workers of queue:listen end after each job, by design.
    private function follow(Process $worker): bool
    {
        $counts = preg_match("/ (queue|horizon):work/", $worker->command) && strpos($worker->command, " --once") === false;
        $this->alive += $counts ? [$worker->pid => $worker->started] : [];
        return $counts;
    }

    public function row(): string
    {
        $short = array_filter($this->lifetimes, function ($seconds) { return $seconds <= 10; });
        return row("turnover", ["seconds" => time() - $this->since, "started" => $this->started,
            "ended" => count($this->lifetimes), "short_lived" => count($short)]);
    }
}
