<?php
namespace QueueTriage;

// ---- The jobs of one queue, followed by their uuids from poll to poll; their timeouts; and their locks

class Flow
{
    const POLLED = 40;
    const SEARCHED = 500;
    public $jobs = [], $isWhole = false;
    private $store, $queue, $retryAfter, $atStart, $seen = [], $wasInFront = [], $released = 0, $retaken = 0, $unseen = 0;

    public function __construct($store, string $queue, int $retry_after)
    {
        [$this->store, $this->queue, $this->retryAfter] = [$store, $queue, $retry_after];
        $this->poll(self::SEARCHED);
        $this->atStart = $this->jobs;
    }

    public function poll(int $most): void
    {
        [$earlier, $was_taken_from] = [$this->jobs, $this->store instanceof RedisStore && $this->store->wasTakenFrom($this->queue)];
        [$this->jobs, $this->isWhole] = $this->store->jobs($this->queue, $this->retryAfter, $most);
        // A worker was at the queue, and yet it looks the same: a job came and went between two polls.
        if ($was_taken_from && $this->isWhole && $this->jobs == $earlier && !$this->held()) {
            $this->unseen++;
        }
        foreach ($this->jobs as $uuid => $job) {
            $job["tries_over"] = $job["attempts"] - ($job["held_since"] ? 1 : 0);
            $before = $this->seen[$uuid] ?? $job;
            if ($job["tries_over"] > $before["tries_over"]) {
                $this->hasExpired($before) ? $this->retaken++ : $this->released += $job["tries_over"] - $before["tries_over"];
            }
            $this->seen[$uuid] = Timeouts::note($job);
            $this->wasInFront += $job["is_in_front"] ? [$uuid => true] : [];
        }
    }

    private function hasExpired(array $job): bool { return $job["held_since"] && $job["held_since"] + $this->retryAfter <= time(); }

    // $failures are the uuids that failed during the look, or null. $shrank is by how many jobs the queue got shorter.
    public function counts(?array $failures, int $shrank): array
    {
        // In a long Redis queue only the ends are seen. A job has left it if it was at the front, and is now at neither end.
        $gone = array_diff_key($this->isWhole || $this->store instanceof DatabaseStore ? $this->seen : $this->wasInFront, $this->jobs);
        $failed_unseen = count(array_diff($failures ?? [], array_keys($gone)));
        $finished = count(array_diff(array_keys($gone), $failures ?? [])) + max(0, $this->unseen - $failed_unseen);
        // In any long queue, a job that was released may be out of sight in the middle.
        $most = $this->isWhole || !$this->released ? PHP_INT_MAX : max(0, $shrank - count($failures ?? []));
        $new = array_diff_key($this->seen, $this->atStart, $this->isWhole ? [] : $this->wasInFront);
        return [
            "arrived" => count($new) + $this->unseen, "left" => min(count($gone) + $this->unseen, $most),
            "finished" => $failures === null ? null : min($finished, $most), "failed" => $failures === null ? null : count($failures),
            "released" => $this->released, "retaken" => $this->retaken,
        ];
    }

    public function held(): array
    {
        return collect($this->jobs)->where("held_since")->sortBy("held_since")->take(20)->map(function ($job) {
            return ["class" => $job["class"], "age_s" => time() - $job["held_since"], "since" => $job["held_since"],
                "attempts" => $job["attempts"], "timeout" => $job["timeout"] ?? "none", "expired" => $this->hasExpired($job)];
        })->all();
    }

    // The jobs that one worker has held from the start of the look to its end.
    public function heldThroughout(): array
    {
        return array_filter($this->jobs, function ($job, $uuid) {
            return $job["held_since"] && $job["held_since"] == ($this->atStart[$uuid]["held_since"] ?? null);
        }, ARRAY_FILTER_USE_BOTH);
    }
}

// The timeout of each job class. A payload knows it even where a constructor sets it.
class Timeouts
{
    public static $ofClass = [];

    public static function note(array $job): array
    {
        self::$ofClass += $job["class"] ? [$job["class"] => $job["timeout"] ?? "none"] : [];
        return $job;
    }

    public static function noteClass(string $name): void
    {
        if (isset(self::$ofClass[$name]) || !class_exists($name)) {
            return;
        }
        $class = new \ReflectionClass($name);
        $timeout = $class->getDefaultProperties()["timeout"] ?? "none";
        for (; $class; $class = $class->getParentClass()) {
            if (preg_match("/this->timeout\s*=[^=]|function timeout\(/", read((string) $class->getFileName()))) {
                return;
            }
            foreach (PHP_VERSION_ID >= 80000 ? $class->getAttributes("Illuminate\\Queue\\Attributes\\Timeout") : [] as $attribute) {
                $timeout = $timeout === "none" ? current($attribute->getArguments()) : $timeout;
            }
        }
        self::$ofClass[$name] = $timeout;
    }
}

const JOB_LOCK = "/(laravel_unique_job|laravel-queue-overlap):([\w\\\\]*)/";

// The locks of ShouldBeUnique and WithoutOverlapping in the default cache: for each key, its owner and the seconds left.
function job_locks(): array
{
    $cache = config("cache.stores." . config("cache.default"));
    $locks = [];
    if ($cache["driver"] === "redis") {
        $redis = app("redis")->connection($cache["lock_connection"] ?? $cache["connection"] ?? "default");
        $ours = "/^" . preg_quote(app("cache")->getStore()->getPrefix(), "/") . "laravel/";
        foreach (array_slice(preg_grep($ours, preg_grep(JOB_LOCK, scan_redis($redis)["keys"])), 0, Flow::SEARCHED) as $key) {
            [$owner, $left] = $redis->eval("return {redis.call(\"get\", KEYS[1]) or \"\", redis.call(\"ttl\", KEYS[1])}", 1, $key);
            $locks += $owner ? [$key => [$owner, $left < 0 ? null : $left]] : [];
        }
    } elseif ($cache["driver"] === "database") {
        $rows = limited($cache["lock_connection"] ?? $cache["connection"] ?? null, function ($database) use ($cache) {
            return $database->table($cache["lock_table"] ?? "cache_locks")->limit(MOST_ROWS)->get();
        });
        foreach ($rows->where("expiration", ">", time()) as $row) {
            $is_ours = strpos($row->key, app("cache")->getStore()->getPrefix() . "laravel") === 0 && preg_match(JOB_LOCK, $row->key);
            $locks += $is_ours ? [$row->key => [$row->owner, $row->expiration - time()]] : [];
        }
    } elseif ($cache["driver"] === "file") {
        // File names are hashes, so only the lock of a job with no uniqueId can be found.
        foreach (preg_replace("/^app(.*)\.php$/", "App$1", str_replace("/", "\\", php_files_in("app/Jobs"))) as $class) {
            foreach (["laravel_unique_job:$class", "laravel_unique_job:$class:", "file-store-lock:laravel_unique_job:$class:"] as $key) {
                $entry = read(($cache["lock_path"] ?? $cache["path"]) . preg_replace("/^(..)(..)/", "/$1/$2/$1$2", sha1($key)));
                $until = (int) substr($entry, 0, 10);
                $locks += $until > time() ? [$key => [$entry, $until === 9999999999 ? null : $until - time()]] : [];
            }
        }
    }
    return $locks;
}

// Prints the locks that stood through the whole look, and whether a job is there to end them. Their ids are data.
function print_locks(?array $before, array $backends): void
{
    $flows = flatten(array_map("array_values", array_column($backends, "flows")));
    $every_store_seen = collect($backends)->where("isUsed", true)->every("flows");
    $groups = [];
    foreach ($before ? array_intersect_key(job_locks(), $before) : [] as $key => [$owner, $seconds_left]) {
        preg_match(JOB_LOCK, $key, $parts);
        // Laravel 8 puts nothing between the class and the id.
        $class = strpos($parts[2], "\\") ? $parts[2] : "";
        while ($class !== "" && !class_exists($class)) {
            $class = (string) substr($class, 0, -1);
        }
        if ($owner === $before[$key][0]) {
            $groups[$parts[1] === "laravel_unique_job" ? "unique" : "overlap"][$class][] = $seconds_left ?? INF;
        }
    }
    foreach ($groups as $kind => $classes) {
        $jobs = $kind === "unique" ? flatten(array_column($flows, "jobs")) : ask_each($flows, "heldThroughout");
        foreach ($classes as $class => $left) {
            $has_job = count(array_keys(array_column($jobs, "class"), $class)) >= count($left);
            $all_seen = $every_store_seen && ($kind === "overlap" || !in_array(false, array_column($flows, "isWhole")));
            $is_known = $class !== "" && ($has_job || $all_seen);
            say(row("lock", ["kind" => $kind, "class" => $class, "count" => count($left),
                "ttl_s" => max($left) === INF ? "none" : max($left), "job" => $is_known ? $has_job : null]));
        }
    }
}
