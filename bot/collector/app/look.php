<?php
namespace QueueTriage;

// ---- The look: where the app dispatches to, a count, the watch, and a second count

const NO_STORE = ["sync", "null", "deferred", "background", "failover"];

function look(array $request): void
{
    $has_horizon = (bool) preg_grep("/^horizon/", array_column($request["workers"], "kind"));
    $plan = $has_horizon ? horizon_plan() : [];
    $backends = backends(served_queues(array_merge($request["workers"], $plan), $request["overrides"]));
    attempt("maintenance mode", function () { say("maintenance=" . (app()->isDownForMaintenance() ? "yes" : "no")); });
    say("last_restart=" . ((int) cached("illuminate:queue:restart") ?: "never"));
    say(row("dispatch", [
        "default" => default_connection(), "driver" => setting_of(default_connection(), "driver") ?? default_connection(),
        "env_file" => $request["env_file"], "config_cached" => app()->configurationIsCached(),
    ]));
    $failed_jobs = new FailedJobs();
    $locks = attempt(null, __NAMESPACE__ . "\job_locks");

    print_counts($backends);
    $start = microtime(true);
    watch($backends, $request["gap"]);
    print_counts($backends);
    on_each($backends, "poll", Flow::SEARCHED);
    $seconds = (int) round(microtime(true) - $start);
    // A worker deletes a job first, and records its failure a moment later.
    usleep(700000);
    on_each($backends, "printFlows", attempt("failed jobs", [$failed_jobs, "duringLook"]), $seconds, $has_horizon);
    on_each($backends, "printHealth", $request["neighbours"]);

    attempt("job locks", __NAMESPACE__ . "\print_locks", $locks, $backends);
    attempt(null, __NAMESPACE__ . "\print_scheduled_tasks");
    attempt("failed jobs", [$failed_jobs, "printLatest"]);
    if ($has_horizon) {
        attempt("Horizon", __NAMESPACE__ . "\print_horizon", $plan);
    }
    foreach ($request["jobs"] as $class) {
        attempt(null, [Timeouts::class, "noteClass"], $class);
    }
    foreach (Timeouts::$ofClass as $class => $timeout) {
        say(row("job", ["class" => $class, "timeout" => $timeout]));
    }
}

// An unquoted null in .env is no string.
function default_connection(): string { return config("queue.default") ?? "null"; }
function default_queue(string $connection): string { return setting_of($connection, "queue") ?: "default"; }
function setting_of(string $connection, string $name) { return config("queue.connections.$connection.$name"); }

// For each connection, the queues that the workers listen on.
function served_queues(array $workers, array $overrides): array
{
    $served = [];
    foreach (collect($workers)->where("kind", "!=", "horizon") as $worker) {
        $connection = $worker["connection"] ?? $overrides["QUEUE_CONNECTION"] ?? default_connection();
        $served[$connection] = array_merge($served[$connection] ?? [], $worker["queues"] ?? [default_queue($connection)]);
    }
    return $served;
}

// Connections that differ only in retry_after share their queues, which must be counted once. Those in use come first.
function backends(array $served): array
{
    $used = array_merge([default_connection()], setting_of(default_connection(), "connections") ?? [], array_keys($served));
    $backends = [];
    foreach (array_unique(array_merge($used, array_keys(config("queue.connections")))) as $name) {
        $settings = config("queue.connections.$name");
        $driver = $settings["driver"] ?? "null";
        if ($driver === "database") {
            $place = "database " . ($settings["connection"] ?? config("database.default")) . " $settings[table]";
            $store = new DatabaseStore($settings);
        } elseif ($driver === "redis") {
            [$place, $store] = ["redis " . ($settings["connection"] ?? "default"), new RedisStore($settings)];
        } elseif (in_array($name, $used) && !in_array($driver, NO_STORE)) {
            [$place, $store] = [$name, new CountedStore($name)];
        } else {
            continue;
        }
        $backends[$place] = $backends[$place] ?? new Backend($store, $name, $used);
        $backends[$place]->served[$name] = $served[$name] ?? [];
    }
    return $backends;
}

// Calls a method of each backend. One that fails is not tried again.
function on_each(array $backends, string $method, ...$arguments): void
{
    foreach ($backends as $backend) {
        try {
            if (!$backend->hasFailed) {
                $backend->$method(...$arguments);
            }
        } catch (\Throwable $error) {
            $backend->fail($error);
        }
    }
}

function print_counts(array $backends): void
{
    say(row("app", ["laravel" => app()->version(), "name" => config("app.name"), "env" => app()->environment(),
        "timezone" => config("app.timezone"), "utc_offset" => date("Z"), "default" => default_connection(), "now" => time()]));
    on_each($backends, "printCounts");
}

// Polls up to ten times a second, and less often where that would take over a fiftieth of the time.
function watch(array $backends, int $gap): void
{
    // Under load the boot is slow, and the gap gives way so that the second count is still taken.
    $seconds_left = $_SERVER["REQUEST_TIME"] + $gap + 3 - microtime(true);
    $end = microtime(true) + min($gap, max(6, $seconds_left));
    while (($start = microtime(true)) < $end) {
        on_each($backends, "poll", Flow::POLLED);
        $pause = max(0.1, min(2, 50 * (microtime(true) - $start)));
        usleep((int) (1e6 * max(0, min($pause, $end - microtime(true)))));
    }
}

// A value of the default cache. After one failure, the cache is not asked again.
function cached(string $key)
{
    static $works = true;
    $cache = config("cache.stores." . config("cache.default"));
    $get = function () use ($key) { return [app("cache")->get($key)]; };
    $works = $works ? attempt("the cache", function () use ($cache, $get) {
        return ($cache["driver"] ?? "") === "database" ? limited($cache["connection"] ?? null, $get) : $get();
    }) : null;
    return $works[0] ?? null;
}

function print_scheduled_tasks(): void
{
    // Since Laravel 11, an app may name its tasks only once the commands are loaded.
    app(\Illuminate\Contracts\Console\Kernel::class)->all();
    say(row("scheduler", ["tasks" => count(app(\Illuminate\Console\Scheduling\Schedule::class)->events())]));
}
