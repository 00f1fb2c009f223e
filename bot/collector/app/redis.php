<?php
namespace QueueTriage;

// ---- Queues in Redis. Lua gets its keys with the prefix added, under phpredis and Predis alike.

const MOST_KEYS = 300000;

// The keys that hold "que", as those of queues and job locks do, and whether all were looked at. A large database is
// scanned only once, and in small pages, so that other clients are not held up.
function scan_redis($redis): array
{
    static $scans = [];
    $name = spl_object_hash($redis);
    if (($scans[$name]["pages"] ?? 0) < 10) {
        $page = "local page = redis.call(\"scan\", ARGV[1], \"match\", \"*que[u_]*\", \"count\", 1000) return {page[1], page[2], KEYS[1]}";
        [$keys, $cursor, $pages] = [[], "0", 0];
        do {
            [$cursor, $keys[], $prefixed] = $redis->eval($page, 1, "q", $cursor);
        } while ($cursor != "0" && ++$pages < MOST_KEYS / 1000);
        $prefix = (string) substr($prefixed, 0, -1);
        $scans[$name] = ["keys" => preg_filter("/^" . preg_quote($prefix, "/") . "/", "", flatten($keys)), "prefix" => $prefix,
            "pages" => $pages, "is_whole" => $cursor == "0" && stripos(class_basename($redis), "cluster") === false];
    }
    return $scans[$name];
}

// It has the methods of DatabaseStore.
class RedisStore
{
    const COUNT = <<<LUA
        local ready, delayed, reserved, now = KEYS[1], KEYS[1] .. ":delayed", KEYS[1] .. ":reserved", ARGV[1]
        local function due(key) return redis.call("zrangebyscore", key, "-inf", now, "withscores", "limit", 0, 1) end
        return {redis.call("llen", ready), redis.call("zcard", delayed), redis.call("zcard", reserved),
            redis.call("zcount", delayed, "-inf", now), redis.call("zcount", reserved, "-inf", now), due(delayed), due(reserved),
            redis.call("lrange", ready, 0, 0), redis.call("lrange", ready, -1, -1)}
LUA;

    // Payloads are read in Redis, at most 1 MB from each end of each key, and only these few fields leave it.
    const JOBS = <<<LUA
        local most, jobs = tonumber(ARGV[1]), {}
        local function text(value) return (type(value) == "string" or type(value) == "number") and tostring(value) or "" end
        local function read(key, part, from_back)
            local size, bytes, taken = redis.call(part == "ready" and "llen" or "zcard", key), 0, 0
            while taken < math.min(size, most) and bytes < 1000000 do
                local index = from_back and -1 - taken or taken
                local item = part == "ready" and {redis.call("lindex", key, index)} or redis.call("zrange", key, index, index, "withscores")
                local ok, job = pcall(cjson.decode, item[1])
                job = ok and type(job) == "table" and job or {}
                jobs[#jobs + 1] = {text(job.uuid or job.id or redis.sha1hex(item[1])), text(job.displayName), text(job.timeout),
                    text(job.attempts), part == "reserved" and item[2] or "", (from_back or part == "delayed") and 0 or 1}
                bytes, taken = bytes + #item[1], taken + 1
            end
            return taken == size
        end
        local is_whole = 1
        for part, key in pairs({ready = KEYS[1], delayed = KEYS[1] .. ":delayed", reserved = KEYS[1] .. ":reserved"}) do
            if not read(key, part, false) then is_whole = 0; read(key, part, true) end
        end
        return {jobs, is_whole}
LUA;

    public $isWhole = true;
    private $name, $blocks, $evictedBefore, $watchers = [];

    public function __construct(array $settings)
    {
        [$this->name, $this->blocks] = [$settings["connection"] ?? "default", isset($settings["block_for"])];
    }

    private function redis() { return app("redis")->connection($this->name); }

    public function queues(): array
    {
        $this->evictedBefore = $this->evictedBefore ?? $this->info()["evicted_keys"] ?? null;
        $scan = scan_redis($this->redis());
        $this->isWhole = $scan["is_whole"];
        return array_unique(preg_filter("/^queues:(.+?)(:delayed|:reserved|:notify)?$/", "$1", $scan["keys"]));
    }

    public function count(string $queue, int $retry_after): array
    {
        $now = time();
        [$listed, $delayed, $reserved, $due, $expired, $first_due, $first_expired, $next, $last]
            = $this->redis()->eval(self::COUNT, 1, "queues:$queue", $now);
        [$head, $tail] = [(array) json_decode($next[0] ?? "", true), (array) json_decode($last[0] ?? "", true)];
        // A payload says when it was made, which is when it became ready only if it was never delayed or released.
        $made = empty($head["attempts"]) && empty($head["delay"]) ? $head["createdAt"] ?? $head["pushedAt"] ?? null : null;
        $since = array_filter([$made, $first_due[1] ?? null, $first_expired[1] ?? null]);
        $first = $next[0] ?? $first_due[0] ?? $first_expired[0] ?? null;
        $newest = $delayed ? null : $tail["createdAt"] ?? $tail["pushedAt"] ?? null;
        return [
            "ready" => $listed + $due + $expired, "delayed" => $delayed - $due, "reserved" => $reserved - $expired,
            "oldest_ready_s" => $since ? max(0, $now - (int) min($since)) : ($first ? null : 0),
            "max_attempts" => max(array_merge([0], array_column($this->jobs($queue, $retry_after, 10)[0], "attempts"))),
            "newest_s" => $newest ? max(0, $now - (int) $newest) : null, "first" => $first ? md5($first) : null,
        ];
    }

    public function jobs(string $queue, int $retry_after, int $most): array
    {
        [$rows, $is_whole] = $this->redis()->eval(self::JOBS, 1, "queues:$queue", $most);
        $jobs = [];
        foreach ($rows as [$uuid, $class, $timeout, $attempts, $held_until, $is_in_front]) {
            $jobs += [$uuid => ["class" => $class, "timeout" => $timeout === "" ? null : $timeout, "attempts" => (int) $attempts,
                "held_since" => $held_until === "" ? null : (int) $held_until - $retry_after, "is_in_front" => (bool) $is_in_front]];
        }
        return [$jobs, (bool) $is_whole];
    }

    // Whether a job was reserved or deleted since the last call. With block_for, a worker takes a job at once, and no poll
    // may ever see it. An empty transaction fails if the key that it watches was touched, and it writes nothing.
    public function wasTakenFrom(string $queue): bool
    {
        return $this->blocks && (isset($this->watchers[$queue]) || count($this->watchers) < 10) && attempt(null, function () use ($queue) {
            $watcher = $this->watchers[$queue] = $this->watchers[$queue] ?? app("redis")->resolve($this->name)->client();
            $watcher->multi();
            $was_touched = !is_array($watcher->exec());
            $watcher->watch("queues:$queue:reserved");
            return $was_touched;
        });
    }

    // A hosted Redis may refuse these two commands.
    private function raw(string ...$command): string
    {
        return (string) attempt(null, function () use ($command) { return (string) $this->redis()->executeRaw($command); });
    }

    private function info(): array
    {
        preg_match_all("/^(\w+):(\S*)/m", $this->raw("info"), $pairs);
        return array_combine($pairs[1], $pairs[2]);
    }

    public function health(array $waiting): array
    {
        [$info, $own_id] = [$this->info(), $this->raw("client", "id")];
        $clients = lines($this->raw("client", "list"));
        $pollers = preg_grep("/^(?!id=$own_id ).* cmd=(eval|evalsha|blpop) /", $clients);
        $polled = array_count_values(preg_filter("/.* db=(\d+) .*/", "$1", $pollers));
        $used = empty($info["maxmemory"]) ? null : (int) (100 * $info["used_memory"] / $info["maxmemory"]);
        $is_full = $used >= 100 && $info["maxmemory_policy"] === "noeviction";
        $refuses_writes = $is_full || ($info["role"] ?? "") === "slave" || ($info["rdb_last_bgsave_status"] ?? "") === "err";
        return [
            "driver" => "redis", "answers" => true, "db" => found("/^id=$own_id .* db=(\d+) /m", implode("\n", $clients)),
            "prefix" => scan_redis($this->redis())["prefix"], "policy" => $info["maxmemory_policy"] ?? null,
            "evicted" => $info["evicted_keys"] ?? null,
            "evicted_in_look" => isset($info["evicted_keys"]) ? $info["evicted_keys"] - $this->evictedBefore : null, "memory_pct" => $used,
            "writable" => $info ? !$refuses_writes : null,
            "polled_dbs" => !$clients || !is_numeric($own_id) ? null : (array_map(function ($db, $count) {
                return "$db:$count";
            }, array_keys($polled), $polled) ?: "none"),
        ];
    }
}

// SQS and the other drivers can neither list their queues nor show their jobs.
class CountedStore
{
    public $isWhole = true;
    private $connection;

    public function __construct(string $connection) { $this->connection = $connection; }
    public function queues(): array { return []; }
    public function health(array $waiting): array { return ["driver" => setting_of($this->connection, "driver"), "answers" => true]; }

    public function count(string $queue, int $retry_after): array
    {
        $driver = app("queue")->connection($this->connection);
        if (!$driver instanceof \Illuminate\Queue\SqsQueue) {
            return ["size" => $driver->size($queue)];
        }
        $question = ["QueueUrl" => $driver->getQueue($queue), "AttributeNames" => ["All"]];
        $counts = $driver->getSqs()->getQueueAttributes($question)["Attributes"];
        return ["ready" => $counts["ApproximateNumberOfMessages"], "delayed" => $counts["ApproximateNumberOfMessagesDelayed"],
            "reserved" => $counts["ApproximateNumberOfMessagesNotVisible"]];
    }
}
