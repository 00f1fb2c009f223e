<?php
namespace QueueTriage;

// ---- Horizon

// The supervisors that the configuration asks for in this environment.
function horizon_plan(): array
{
    $environment = config("horizon.env") ?? app()->environment();
    $supervisors = collect(config("horizon.environments", []))->first(function ($_, $pattern) use ($environment) {
        return \Illuminate\Support\Str::is($pattern, $environment);
    });
    $plan = [];
    foreach ($supervisors === null ? [] : array_replace_recursive(config("horizon.defaults", []), $supervisors) as $name => $options) {
        $plan[] = ["kind" => "horizon:supervisor", "name" => $name, "connection" => $options["connection"] ?? null,
            "queues" => isset($options["queue"]) ? explode(",", implode(",", (array) $options["queue"])) : null,
            "timeout" => $options["timeout"] ?? 60, "tries" => $options["tries"] ?? null, "memory_mb" => $options["memory"] ?? 128,
            "max_processes" => $options["maxProcesses"] ?? $options["processes"] ?? 1];
    }
    return $plan;
}

function print_horizon(array $plan): void
{
    say(row("horizon", ["environments" => array_keys(config("horizon.environments", [])),
        "memory_limit_mb" => config("horizon.memory_limit"), "timeout" => collect(config("horizon.defaults"))->max("timeout") ?? 60]));
    foreach ($plan as $supervisor) {
        say(row("horizon_supervisor", array_diff_key($supervisor, ["kind" => 0])));
    }
    foreach (["horizon:status", "horizon:supervisors"] as $command) {
        $output = new \Symfony\Component\Console\Output\BufferedOutput();
        app(\Illuminate\Contracts\Console\Kernel::class)->call($command, [], $output);
        say(...lines($output->fetch()));
    }
}

// Horizon records its last completed jobs, and so knows of those that came and went between two polls.
function with_horizons_record(array $counts, string $queue, int $seconds): array
{
    static $completed;
    $completed = $completed ?? attempt(null, [app(\Laravel\Horizon\Contracts\JobRepository::class), "getCompleted"]);
    $times = collect($completed)->where("queue", $queue)->where("status", "completed")->pluck("completed_at")->filter();
    $during_look = $times->filter(function ($time) use ($seconds) { return $time >= time() - $seconds; })->count();
    $counts["finished"] = $during_look ? max($during_look, (int) $counts["finished"]) : $counts["finished"];
    return $counts + ["last_finished_s" => count($times) ? max(0, time() - (int) $times->max()) : null];
}
