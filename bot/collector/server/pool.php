<?php
namespace QueueTriage;

// ---- The workers of this app, and the process managers that run them

// Each manager has a static find(Pool), which returns null if it runs nothing of this app.
abstract class Manager
{
    // Its own processes, and those that it started for this app.
    public $pids = [], $workerPids = [];

    // Never the environment, which holds passwords.
    abstract public function configuration(): array;
    abstract public function status(): array;
    abstract public function log(): array;
    public function workerLogs(): array { return []; }
}

class Pool
{
    public $processes, $workers, $wrappers, $otherWorkers, $managers = [], $failures = [];

    public function __construct()
    {
        $this->refresh();
        foreach ([Supervisor::class, Systemd::class, Pm2::class, Runit::class] as $manager) {
            try {
                $this->managers = array_filter(array_merge($this->managers, [$manager::find($this)]));
            } catch (\Throwable $error) {
                $this->failures[] = failed("$manager: " . $error->getMessage());
            }
        }
        $this->refresh();
    }

    public function refresh(): void
    {
        clearstatcache(true);
        $this->processes = Process::all();
        $this->workers = $this->wrappers = $this->otherWorkers = [];
        foreach (matching($this->processes, WORKER_COMMAND) as $pid => $process) {
            if (($process->isWorker() || $process->isShell()) && $this->owns($process)) {
                $process->isWorker() ? $this->workers[$pid] = $process : $this->wrappers[$pid] = $process;
            } elseif ($process->isWorker()) {
                $this->otherWorkers[$pid] = $process;
            }
        }
    }

    public function owns(Process $process): bool
    {
        if (mentions_app($process->command) || is_in_app($process->appFolder())) {
            return true;
        }
        // The folder of a root process is hidden. If a container was started to run it, no other app is there.
        $is_alone = $process->uid === 0 && $process->appFolder() === "" && $process->isCommandOfContainer();
        return $is_alone || array_intersect($process->lineage(), flatten(array_column($this->managers, "workerPids")));
    }

    // Whether one of the workers descends from this process.
    public function descendsFrom(int $pid): bool
    {
        return in_array($pid, ask_each($this->workers + $this->wrappers, "lineage"), true);
    }

    // The oldest worker of this user, whose PHP and environment the app is booted with.
    public function sampleWorker(): ?Process
    {
        $own = array_filter($this->workers, function ($worker) {
            return $worker->uid === own_uid() && !isset($this->workers[$worker->parent]);
        });
        return reset($own) ?: null;
    }

    // The command lines of the workers, running or only configured.
    public function commands(): array
    {
        $commands = array_merge(array_column($this->workers, "command"), ask_each($this->managers, "configuration"));
        return array_values(array_unique(preg_grep(WORKER_COMMAND, $commands)));
    }

    public function workerLogs(): array
    {
        $logs = ask_each($this->managers, "workerLogs");
        foreach ($this->workers + $this->wrappers as $process) {
            preg_match_all("/(?:>|tee(?: -a)?) *([^\s&\"\047;]+)/", $process->isTrusted() ? $process->command : "", $redirected);
            $logs = array_merge($logs, [$process->link("fd/1"), $process->link("fd/2")], $redirected[1]);
        }
        // One log may be named both through a link and without it.
        $by_place = [];
        foreach (preg_grep("/^\/(dev|proc)\//", array_filter($logs), PREG_GREP_INVERT) as $log) {
            $by_place += is_file($log) || is_file("$log.1") ? [realpath(dirname($log)) . "/" . basename($log) => $log] : [];
        }
        return array_values($by_place);
    }
}

// The lists that a method returns for each object, as one list.
function ask_each(array $objects, string $method): array
{
    return flatten(array_map(function ($object) use ($method) { return array_values($object->$method()); }, $objects));
}
