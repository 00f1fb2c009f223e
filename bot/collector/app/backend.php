<?php
namespace QueueTriage;

// ---- One table or Redis, with the queue connections that lead to it

class Backend
{
    // For each connection, the queues that its workers listen on.
    public $served = [];
    public $isUsed, $hasFailed = false, $flows = [];
    private $store, $main, $used, $firstCounts = [], $counts = [];

    public function __construct($store, string $main, array $used)
    {
        [$this->store, $this->main, $this->used, $this->isUsed] = [$store, $main, $used, in_array($main, $used)];
    }

    public function fail(\Throwable $error): void
    {
        [$this->hasFailed, $this->flows] = [true, []];
        say(row("connection", ["name" => $this->main, "error" => get_class($error), "used" => $this->isUsed]));
        if ($this->isUsed) {
            $is_locked = preg_match("/Lock wait timeout|lock timeout|is locked/", $error->getMessage());
            $is_slow = preg_match("/max_statement_time|statement execution time|statement timeout/", $error->getMessage());
            say(row("store", ["connection" => $this->main, "driver" => setting_of($this->main, "driver"), "answers" => false,
                "problem" => $is_locked ? "locked" : ($is_slow ? "slow" : "error")]));
            say_failure("connection $this->main", $error);
        }
    }

    public function printCounts(): void
    {
        $queues = array_unique(array_merge($this->ownQueues(), array_keys($this->counts), $this->store->queues()));
        $truncated = !$this->store->isWhole || count($queues) > MOST_QUEUES ? ["truncated" => true] : [];
        $rows = array_map([$this, "count"], array_slice($queues, 0, MOST_QUEUES));
        foreach (array_keys($this->served) as $name) {
            say(row("connection", ["name" => $name, "driver" => setting_of($name, "driver"), "queue" => default_queue($name),
                "retry_after" => setting_of($name, "retry_after"), "used" => in_array($name, $this->used)] + $truncated));
        }
        say(...$rows);
    }

    private function count(string $queue): string
    {
        $connection = $this->connectionOf($queue);
        $retry_after = (int) (setting_of($connection, "retry_after") ?? 60);
        $count = $this->store->count($queue, $retry_after);
        $count += isset($this->counts[$queue]["first"]) ? ["moved" => $this->counts[$queue]["first"] != $count["first"]] : [];
        $count += cached("illuminate:queues:paused") ? ["paused" => true, "paused_all" => true] : [];
        $count += cached("illuminate:queue:paused:$connection:$queue") ? ["paused" => true] : [];
        $this->counts[$queue] = $count;
        $this->firstCounts += [$queue => $count];
        if (!$this->store instanceof CountedStore && ($this->isUsed || size_of($count))) {
            $this->flows[$queue] = $this->flows[$queue] ?? new Flow($this->store, $queue, $retry_after);
        }
        return row("queue " . $this->nameOf($queue), array_diff_key($count, ["first" => 0]));
    }

    public function poll(int $most): void
    {
        foreach ($this->flows as $flow) {
            $flow->poll($most);
        }
    }

    public function printFlows(?array $failures, int $seconds, bool $has_horizon): void
    {
        foreach ($this->flows as $queue => $flow) {
            $failed = collect($failures)->whereIn("connection", array_keys($this->served))->where("queue", $queue)->pluck("uuid");
            $shrank = size_of($this->firstCounts[$queue]) - size_of($this->counts[$queue]);
            $counts = $flow->counts($failures === null ? null : $failed->all(), $shrank);
            $counts = $has_horizon && $this->store instanceof RedisStore ? with_horizons_record($counts, $queue, $seconds) : $counts;
            say(row("flow " . $this->nameOf($queue), ["seconds" => $seconds] + $counts));
            foreach ($flow->held() as $job) {
                say(row("held " . $this->nameOf($queue), $job));
            }
        }
    }

    // How the store itself stands, and which other apps take from it.
    public function printHealth(array $neighbours): void
    {
        if (!$this->isUsed) {
            return;
        }
        $waiting = collect($this->counts)->whereStrict("moved", false)->pluck("first")->all();
        say(row("store", ["connection" => $this->main] + $this->store->health($waiting)));
        $sharing = collect($neighbours)->whereIn("connection", array_keys($this->served))->where(setting_of($this->main, "driver"), true);
        foreach ($sharing->groupBy("folder") as $folder => $workers) {
            $theirs = $workers->flatMap(function ($worker) { return $worker["queues"] ?? [default_queue($worker["connection"])]; });
            if ($queues = $theirs->intersect($this->ownQueues())->unique()->all()) {
                say(row("shared", ["connection" => $this->main, "queues" => $queues, "folder" => $folder,
                    "env" => $workers[0]["env"], "workers" => count($workers)]));
            }
        }
    }

    private function ownQueues(): array { return array_merge([default_queue($this->main)], flatten($this->served)); }
    private function nameOf(string $queue): string { return $this->connectionOf($queue) . ":" . preg_replace("/\s+/", "_", $queue); }

    // A queue is known by the connection of its workers, if it has any.
    private function connectionOf(string $queue): string
    {
        return key(array_filter($this->served, function ($queues) use ($queue) { return in_array($queue, $queues); })) ?? $this->main;
    }
}

function size_of(array $count): int { return ($count["ready"] ?? 0) + ($count["delayed"] ?? 0) + ($count["reserved"] ?? 0); }
