<?php
namespace QueueTriage;

// ---- The steps. Each returns its lines, and one that fails does not stop the next.

class Collector
{
    const CACHED_SECRET = "/^ *\047(\w*(?:password|secret|key|token))\047 => \047(.*)\047,$/m";
    const MOST_LOGS = 16;
    const ALL_LOGS_BYTES = 130000;
    public static $oldestStamp = "";
    private $source, $pool, $mask, $settings, $turnover, $workersBefore, $steps = 0;

    public function __construct(string $source)
    {
        [$this->source, $this->pool, $this->mask] = [$source, new Pool(), new Mask()];
        [$this->workersBefore, $this->turnover] = [$this->pool->workers, new Turnover($this->pool)];
        $this->settings = parse_settings(read(".env"));
        preg_match_all(self::CACHED_SECRET, read("bootstrap/cache/config.php"), $cached, PREG_SET_ORDER);
        foreach ($cached as [, $name, $value]) {
            $this->mask->learn([$name => $value]);
        }
        foreach (flatten(array_column($this->pool->managers, "sections")) as $section) {
            $this->mask->learn(parse_settings(strtr($section["environment"] ?? "", ",", "\n")));
        }
        $worker = $this->pool->sampleWorker();
        array_map([$this->mask, "learn"], [$this->settings, getenv(), $worker ? $worker->environment() : []]);
    }

    public function printAll(): void
    {
        $environment = found("/^([\w.-]+)/", getenv("APP_ENV") ?: $this->settings["APP_ENV"] ?? "");
        echo "=== queue-triage collector ===\nplace host=", php_uname("n"), " env=$environment folder=", app_folder(), "\n";
        echo row("collector", ["version" => VERSION, "user" => user_name(own_uid())]), "\n";
        $this->print("settings", "worker configuration", "maintenance file", "disk", "queues");
        // Processes and logs are read last, so that they describe the same moment.
        system_facts("supervisor");
        $this->pool->refresh();
        // A pool that runs is judged by its last day. One that is out may have failed long before that.
        $configured = array_sum(preg_filter("/^numprocs=(\d+)$/", "$1", ask_each($this->pool->managers, "configuration")));
        self::$oldestStamp = count($this->pool->workers) >= max(1, $configured) ? date("Y-m-d H:i", time() - DAY) : "";
        $this->print("clock", "status", "processes", "working folders", "workers");
        $this->print("process manager log", "worker output", "application log", "memory kills");
        echo "=== end of collector, $this->steps steps ===\n";
    }

    // The step "working folders" is the method workingFolders.
    private function print(string ...$steps): void
    {
        foreach ($steps as $step) {
            try {
                $lines = $this->{lcfirst(str_replace(" ", "", ucwords($step)))}();
            } catch (\Throwable $error) {
                $lines = [failed($error->getMessage())];
            }
            echo "\n=== step: $step\n", implode("\n", array_map($this->mask, $lines ?: ["(none)"])), "\n";
            $this->steps++;
        }
    }

    private function settings(): array
    {
        $shown = "/^(APP_ENV|QUEUE_(CONNECTION|DRIVER)|CACHE_(STORE|DRIVER)|LOG_CHANNEL|[A-Z_]*RETRY_AFTER)=[\"\047]?[\w.-]*[\"\047]?\s*$/";
        $framework = read("vendor/laravel/framework/src/Illuminate/Foundation/Application.php");
        return array_merge(preg_grep($shown, lines(read(".env"))), preg_grep("/const VERSION/", lines($framework)));
    }

    private function workerConfiguration(): array { return ask_each($this->pool->managers, "configuration"); }

    // The file itself holds the secret that bypasses maintenance mode.
    private function maintenanceFile(): array { return typed("ls", "-l", "storage/framework/down"); }

    private function disk(): array
    {
        $logs = array_slice(lines(run(["ls", "-lt", "storage/logs/"])), 0, 12);
        return array_merge(typed("df", "-Pk", "storage/"), typed("df", "-Pi", "storage/"), ["$ ls -l storage/logs"], $logs);
    }

    private function queues(): array
    {
        if ($why = $this->whyNotToBoot()) {
            return [failed($why)];
        }
        [$worker, $commands, $overrides] = [$this->pool->sampleWorker(), $this->pool->commands(), overrides($this->pool)];
        $configured = found("/(?:^|[ =])((?:\/[^ =]*\/)?php[\d.]*) /m", implode("\n", $this->workerConfiguration()));
        $php = found("/^(.*\/php[\d.]*)$/", $worker ? $worker->link("exe") : "") ?? $configured ?? PHP_BINARY;
        $started = preg_grep("/RUNNING|Processing:|\"starting\"/", lines(implode("\n", array_map(function ($log) {
            return tail($log, 100000);
        }, $this->pool->workerLogs()))));
        preg_match_all("/[A-Z]\w*(?:\\\\\w+)+/", str_replace("\\\\", "\\", implode("\n", $started)), $classes);
        $request = [
            "gap" => gap(), "workers" => array_map(__NAMESPACE__ . "\worker_options", $commands),
            "env_option" => found("/--env[= ](\S+)/", implode(" ", $commands)), "overrides" => $overrides,
            "env_file" => getenv("QUEUE_CONNECTION") ? null : $this->settings["QUEUE_CONNECTION"] ?? null,
            "neighbours" => neighbours($this->pool), "jobs" => array_slice(array_unique($classes[0]), 0, 40),
        ];
        $start = "eval(stream_get_line(STDIN, 1 << 20, chr(0))); QueueTriage\look_inside(unserialize(stream_get_contents(STDIN)));";
        $output = run([$php, "-d", "log_errors=0", "-d", "mysqlnd.net_read_timeout=6", "-r", $start], [
            "seconds" => gap() + 18, "input" => "$this->source\0" . serialize($request), "meanwhile" => $this->turnover,
            // The process manager may give the workers passwords that .env lacks. Where jobs go is for the web side to say.
            "environment" => array_diff_key($worker ? $worker->environment() : [], $overrides) + getenv(),
        ]);
        // The program marks its own lines. Whatever else the app prints may hold a secret.
        $lines = preg_filter("/^.*@collected /", "", lines($output));
        foreach ($overrides as $name => $value) {
            $of_app = getenv($name) ?: $this->settings[$name];
            array_unshift($lines, row("override", ["name" => $name, "workers" => $value, "app" => $of_app]));
        }
        while (time() < $_SERVER["REQUEST_TIME"] + gap()) {
            ($this->turnover)();
            usleep(100000);
        }
        return array_map([$this, "withScheduler"], in_array("finished", $lines, true) ? array_diff($lines, ["finished"])
            : array_merge($lines, [failed("$php could not be run, or did not finish in " . (gap() + 18) . " s")]));
    }

    // The app knows its tasks, and the server whether anything runs them.
    private function withScheduler(string $line): string
    {
        return strpos($line, "scheduler ") !== 0 ? $line : row($line, [
            "seen" => is_scheduler_seen($this->pool),
            "cron" => is_dir("/proc/1") ? (bool) matching($this->pool->processes, "/^(\S*\/)?(crond?|supercronic)\b/") : null,
        ]);
    }

    private function whyNotToBoot(): ?string
    {
        [$me, $uids] = [user_name(own_uid()), array_unique(array_column($this->pool->workers, "uid"))];
        $owner = user_name($uids ? reset($uids) : (int) @fileowner("artisan"));
        $advice = "run the collector as the user of the workers: sudo env WORKER_USER=$owner sh collector.sh";
        if (!is_readable(getcwd() . "/artisan") || (file_exists(".env") && !is_readable(".env"))) {
            return "$me may not read the app; $advice";
        }
        // The workers can write code that the app loads, and root must not run that for them as some other user.
        $is_other_user = getenv("CHOSEN_BY_ROOT") === "" && $me !== "nobody" && $uids && !array_intersect($uids, [0, own_uid()]);
        return $is_other_user ? "the app belongs to $me, and its workers to $owner; $advice" : null;
    }

    private function clock(): array { return array_merge(["$ date \047+%F %T %z\047"], lines(run(["date", "+%F %T %z"]))); }

    private function status(): array
    {
        if (getenv("DYNO") && !$this->pool->workers) {
            return [skipped("a one-off dyno shows no workers; send heroku ps too")];
        }
        if (!$this->pool->managers && !$this->pool->workers && !$this->pool->wrappers && !$this->pool->failures) {
            return [failed("this app has no worker or process manager here; run the collector where its workers run")];
        }
        return array_merge($this->pool->failures, ask_each($this->pool->managers, "status"));
    }

    private function processes(): array
    {
        [$pool, $others] = [$this->pool, count($this->pool->otherWorkers)];
        if (getenv("DYNO") && !$pool->workers) {
            return [];
        }
        $hidden = array_filter($pool->otherWorkers, function ($worker) {
            return $worker->uid !== own_uid() && $worker->appFolder() === "";
        });
        if (!$pool->workers && (!is_dir("/proc/1") || ($hidden && !flatten(array_column($pool->managers, "workerPids"))))) {
            return [failed("the workers of other users are hidden; run the collector as the user of the workers")];
        }
        $managers = array_intersect_key($pool->processes, array_flip(flatten(array_column($pool->managers, "pids"))));
        return array_merge(
            ["$ ps -eww -o pid,ppid,user,stat,etime,time,args | grep -E \047PID|queue:|horizon|supervisord|PM2|runsv\047"],
            ["    PID    PPID USER     STAT     ELAPSED     TIME COMMAND"],
            array_map(function ($process) { return $process->asPsPrintsIt(); }, $managers + $pool->wrappers + $pool->workers),
            $others ? [skipped("$others more that belong to other folders")] : []
        );
    }

    private function workingFolders(): array
    {
        $lines = [];
        foreach ($this->pool->workers as $pid => $worker) {
            if ($folder = $worker->link("cwd")) {
                $lines[] = "/proc/$pid/cwd -> $folder";
            }
        }
        return array_merge($lines, is_link(app_folder()) ? [app_folder() . " -> " . getcwd()] : []);
    }

    private function workers(): array
    {
        $code = array_map("filemtime", array_merge(php_files_in("app"), php_files_in("config"), paths("composer.lock")));
        $lines = [row("release", [
            "linked" => is_link(app_folder()) ? lstat(app_folder())["mtime"] : null, "code_changed" => $code ? max($code) : null,
            "config_cached" => @filemtime("bootstrap/cache/config.php") ?: null, "env_changed" => @filemtime(".env") ?: null,
        ])];
        foreach ($this->pool->workers as $pid => $worker) {
            $before = $this->workersBefore[$pid] ?? null;
            $options = worker_options($worker->command);
            $lines[] = row("worker", ["pid" => $pid, "kind" => $options["kind"], "started" => $worker->started] + $options
                + ["woke" => $before ? $worker->wakings - $before->wakings : null, "waits" => read("/proc/$pid/wchan") ?: null]);
        }
        return array_merge($lines, [$this->turnover->row()]);
    }

    private function processManagerLog(): array { return ask_each($this->pool->managers, "log"); }

    private function workerOutput(): array
    {
        $all = with_rotations($this->pool->workerLogs());
        $logs = array_slice($all, -self::MOST_LOGS);
        $lines = $logs ? [] : [skipped("the workers write to no file; in a container, also send the container\047s log")];
        if (count($all) > count($logs)) {
            $lines[] = skipped("only " . count($logs) . " of " . count($all) . " worker logs fit");
        }
        foreach ($logs as $log) {
            array_push($lines, ...show_log($log, intdiv(self::ALL_LOGS_BYTES, count($logs) + 3), __NAMESPACE__ . "\output_lines"));
        }
        return $lines;
    }

    private function applicationLog(): array
    {
        $open = preg_grep("/(?<!laravel)(?<!\d{4}-\d\d-\d\d)\.log$/", ask_each($this->pool->workers, "openFiles"));
        $others = array_diff($open, array_map("realpath", $this->pool->workerLogs()));
        $daily = array_slice(paths("storage/logs/laravel-[0-9]*.log"), -2);
        $usual = array_merge($daily, paths("storage/logs/laravel.log.1", "storage/logs/laravel.log"));
        return flatten(array_map(function ($log) {
            return show_log($log, 8000, function ($lines) { return output_lines($lines, true); });
        }, array_slice(array_unique(array_merge($usual, $others)), 0, 4)));
    }

    private function memoryKills(): array
    {
        return system_facts("kernel") === ["unreadable"] ? [skipped("this user may not read the kernel log")] : system_facts("kernel");
    }
}
