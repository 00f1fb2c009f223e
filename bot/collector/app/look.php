<?php
namespace QueueTriage;

// ---- The look: where the app dispatches to, a count, the watch, and a second count

class Look
{
    const NO_STORE = ["sync", "null", "deferred", "background", "failover"];
    private $request, $default, $used, $served = [], $stores = [], $broken = [], $counts = [], $flows = [], $cacheWorks = true;

    public function __construct(array $request)
    {
        [$this->request, $this->default] = [$request, config("queue.default") ?? "null"];
        foreach (array_merge($request["workers"], $this->horizonPlan()) as $worker) {
            if ($worker["kind"] !== "horizon") {
                $connection = $worker["connection"] ?? $request["overrides"]["QUEUE_CONNECTION"] ?? $this->default;
                $this->served[$connection] = array_merge($this->served[$connection] ?? [], $worker["queues"] ?? [default_queue($connection)]);
            }
        }
        $failover = config("queue.connections.$this->default.connections", []);
        $this->used = array_unique(array_merge([$this->default], $failover, array_keys($this->served)));
        // Connections that differ only in retry_after share their queues, which must be counted once. Those in use come first.
        $connections = config("queue.connections");
        foreach (array_replace(array_intersect_key(array_flip($this->used), $connections), $connections) as $name => $settings) {
            if ($settings["driver"] === "database") {
                $this->addStore("database " . ($settings["connection"] ?? config("database.default")) . " $settings[table]", $name, new DatabaseStore($settings));
            } elseif ($settings["driver"] === "redis") {
                $this->addStore("redis " . ($settings["connection"] ?? "default"), $name, new RedisStore($settings));
            } elseif (in_array($name, $this->used) && !in_array($settings["driver"] ?? "null", self::NO_STORE)) {
                $this->addStore($name, $name, new CountedStore($name));
            }
        }
    }

    private function addStore(string $place, string $connection, $store): void
    {
        $this->stores[$place] = $this->stores[$place] ?? ["store" => $store, "main" => $connection];
        $this->stores[$place]["connections"][] = $connection;
    }

    public function printAll(): void
    {
        $maintenance = attempt("maintenance mode", function () { return app()->isDownForMaintenance(); });
        $maintenance === null || say("maintenance=" . ($maintenance ? "yes" : "no"));
        say("last_restart=" . ((int) $this->cached("illuminate:queue:restart") ?: "never"));
        say(row("dispatch", ["default" => $this->default, "driver" => config("queue.connections.$this->default.driver") ?? ($this->default === "null" ? "null" : null),
            "env_file" => $this->request["env_file"], "config_cached" => app()->configurationIsCached()]));
        [$failed_jobs, $locks] = [new FailedJobs(), $this->cacheWorks ? attempt(null, __NAMESPACE__ . "\job_locks") : null];

        $this->printCounts();
        [$first_counts, $start] = [$this->counts, microtime(true)];
        $this->watch();
        $this->printCounts();
        $this->eachStore(function ($place) {
            foreach ($this->flows[$place] ?? [] as $flow) {
                $flow->poll(Flow::SEARCHED);
            }
        });
        $seconds = (int) round(microtime(true) - $start);
        // A worker deletes a job first, and records its failure a moment later.
        usleep(700000);
        $failures = attempt("failed jobs", [$failed_jobs, "duringLook"]);
        $this->eachStore(function ($place) use ($first_counts, $failures, $seconds) {
            $this->printStore($place, $first_counts[$place], $failures, $seconds);
        });

        $flows = flatten(array_map("array_values", $this->flows));
        $all_seen = !array_diff_key($this->usedStores(), $this->flows);
        $locks && attempt("job locks", function () use ($locks, $flows, $all_seen) { print_locks($locks, $flows, $all_seen); });
        attempt(null, __NAMESPACE__ . "\print_scheduled_tasks");
        attempt("failed jobs", [$failed_jobs, "printLatest"]);
        $this->usesHorizon() && attempt("Horizon", function () { print_horizon($this->horizonPlan()); });
        foreach ($this->request["jobs"] as $class) {
            attempt(null, function () use ($class) { Timeouts::noteClass($class); });
        }
        foreach (Timeouts::$ofClass as $class => $timeout) {
            say(row("job", ["class" => $class, "timeout" => $timeout]));
        }
    }

    private function usedStores(): array
    {
        return array_filter($this->stores, function ($store) { return in_array($store["main"], $this->used); });
    }

    // A store that fails is not tried again.
    private function eachStore(callable $step): void
    {
        foreach (array_diff_key($this->stores, $this->broken) as $place => $store) {
            try {
                $step($place, $store["store"]);
            } catch (\Throwable $error) {
                $this->broken[$place] = true;
                unset($this->flows[$place]);
                $is_used = in_array($store["main"], $this->used);
                say(row("connection", ["name" => $store["main"], "error" => get_class($error), "used" => $is_used]));
                $is_used && say(row("store", ["connection" => $store["main"], "driver" => config("queue.connections.$store[main].driver"),
                    "answers" => false, "problem" => problem_of($error)]));
                $is_used && say_failure("connection $store[main]", $error);
            }
        }
    }

    // The connection by which a queue is known: that of its workers, if it has any.
    private function connectionOf(string $place, string $queue): string
    {
        foreach ($this->stores[$place]["connections"] as $connection) {
            if (in_array($queue, $this->served[$connection] ?? [], true)) {
                return $connection;
            }
        }
        return $this->stores[$place]["main"];
    }

    private function printCounts(): void
    {
        say(row("app", ["laravel" => app()->version(), "name" => config("app.name"), "env" => app()->environment(),
            "timezone" => config("app.timezone"), "utc_offset" => date("Z"), "default" => $this->default, "now" => time()]));
        $this->eachStore(function ($place, $store) {
            ["main" => $main, "connections" => $connections] = $this->stores[$place];
            $named = flatten(array_intersect_key($this->served, array_flip($connections)));
            $queues = array_unique(array_map("strval", array_merge([default_queue($main)], $named, array_keys($this->counts[$place] ?? []), $store->queues())));
            $lines = [];
            foreach ($connections as $name) {
                $settings = config("queue.connections.$name");
                $lines[] = row("connection", ["name" => $name, "driver" => $settings["driver"], "queue" => default_queue($name), "retry_after" => $settings["retry_after"] ?? null,
                    "used" => in_array($name, $this->used)] + (!$store->isWhole || count($queues) > MOST_QUEUES ? ["truncated" => true] : []));
            }
            foreach (array_slice($queues, 0, MOST_QUEUES) as $queue) {
                $lines[] = $this->countQueue($place, $store, $queue);
            }
            say(...$lines);
        });
    }

    private function countQueue(string $place, $store, string $queue): string
    {
        $connection = $this->connectionOf($place, $queue);
        $retry_after = (int) config("queue.connections.$connection.retry_after", 60);
        [$before, $count] = [$this->counts[$place][$queue] ?? [], $store->count($queue, $retry_after)];
        $count += isset($before["first"]) ? ["moved" => $before["first"] != $count["first"]] : [];
        $count += $this->cached("illuminate:queues:paused") ? ["paused" => true, "paused_all" => true] : [];
        $count += $this->cached("illuminate:queue:paused:$connection:$queue") ? ["paused" => true] : [];
        $this->counts[$place][$queue] = $count;
        if (!$store instanceof CountedStore && (in_array($connection, $this->used) || size_of($count))) {
            $this->flows[$place][$queue] = $this->flows[$place][$queue] ?? new Flow($store, $queue, $retry_after);
        }
        return row("queue $connection:" . preg_replace("/\s+/", "_", $queue), array_diff_key($count, ["first" => 0]));
    }

    // Polls up to ten times a second, and less often where that would take over a fiftieth of the time.
    private function watch(): void
    {
        // Under load the boot is slow, and the gap gives way so that the second count is still taken.
        $gap = $this->request["gap"];
        $end = max(microtime(true) + min($gap, 6), min(microtime(true) + $gap, $_SERVER["REQUEST_TIME"] + $gap + 3));
        while (($start = microtime(true)) < $end) {
            $this->eachStore(function ($place) {
                foreach ($this->flows[$place] ?? [] as $flow) {
                    $flow->poll();
                }
            });
            $now = microtime(true);
            usleep((int) (1e6 * max(0, min($end - $now, 2, max(0.1, 50 * ($now - $start))))));
        }
    }

    private function printStore(string $place, array $first_counts, ?array $failures, int $seconds): void
    {
        ["store" => $store, "main" => $main, "connections" => $connections] = $this->stores[$place];
        foreach ($this->flows[$place] ?? [] as $queue => $flow) {
            $name = $this->connectionOf($place, $queue) . ":" . preg_replace("/\s+/", "_", $queue);
            $failed = $failures === null ? null : collect($failures)->whereIn("connection", $connections)->where("queue", $queue)->pluck("uuid")->all();
            $counts = $flow->counts($failed, size_of($first_counts[$queue] ?? []) - size_of($this->counts[$place][$queue]));
            say(row("flow $name", ["seconds" => $seconds] + ($this->usesHorizon() && $store instanceof RedisStore ? with_horizons_record($counts, $queue, $seconds) : $counts)));
            foreach ($flow->held() as $job) {
                say(row("held $name", $job));
            }
        }
        if (in_array($main, $this->used)) {
            say(row("store", ["connection" => $main] + $store->health(collect($this->counts[$place])->whereStrict("moved", false)->pluck("first")->all())));
            $this->printNeighbours($place);
        }
    }

    private function printNeighbours(string $place): void
    {
        ["main" => $main, "connections" => $connections] = $this->stores[$place];
        $sharing = collect($this->request["neighbours"])->whereIn("connection", $connections)->where(config("queue.connections.$main.driver"), true);
        foreach ($sharing->groupBy("folder") as $folder => $workers) {
            $theirs = $workers->flatMap(function ($worker) { return $worker["queues"] ?? [default_queue($worker["connection"])]; })->all();
            $ours = array_merge([default_queue($main)], flatten(array_intersect_key($this->served, array_flip($connections))));
            $queues = array_unique(array_intersect($theirs, $ours));
            $queues && say(row("shared", ["connection" => $main, "queues" => $queues, "folder" => $folder, "env" => $workers[0]["env"], "workers" => count($workers)]));
        }
    }

    private function cached(string $key)
    {
        $cache = config("cache.stores." . config("cache.default"));
        $get = function () use ($key) { return app("cache")->get($key); };
        try {
            return !$this->cacheWorks ? null : (($cache["driver"] ?? "") === "database" ? limited($cache["connection"] ?? null, $get) : $get());
        } catch (\Throwable $error) {
            $this->cacheWorks = false;
            say_failure("the cache", $error);
        }
    }

    private function usesHorizon(): bool { return (bool) preg_grep("/^horizon/", array_column($this->request["workers"], "kind")); }
    private function horizonPlan(): array { return $this->usesHorizon() ? horizon_plan() : []; }
}

function default_queue(string $connection): string { return config("queue.connections.$connection.queue") ?: "default"; }
function size_of(array $count): int { return ($count["ready"] ?? 0) + ($count["delayed"] ?? 0) + ($count["reserved"] ?? 0); }

function problem_of(\Throwable $error): string
{
    if (preg_match("/Lock wait timeout|lock timeout|is locked/", $error->getMessage())) {
        return "locked";
    }
    return preg_match("/max_statement_time|statement execution time|statement timeout/", $error->getMessage()) ? "slow" : "error";
}

function print_scheduled_tasks(): void
{
    // Since Laravel 11, an app may name its tasks only once the commands are loaded.
    app(\Illuminate\Contracts\Console\Kernel::class)->all();
    say(row("scheduler", ["tasks" => count(app(\Illuminate\Console\Scheduling\Schedule::class)->events())]));
}
