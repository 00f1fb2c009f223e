<?php
namespace QueueTriage;

// ---- Queues in a table. Every query follows an index, reads a bounded number of rows, and has a time limit.

const MOST_QUEUES = 100;
const MOST_ROWS = 10000;

// Runs queries that the server itself cuts off: after 2 s of waiting for a lock, or 3 s in all.
function limited(?string $connection, callable $queries)
{
    static $is_limited = [];
    $database = app("db")->connection($connection);
    $database->setReadPdo($database->getPdo());
    if ($database->getDriverName() === "pgsql") {
        // Behind PgBouncer, a setting that outlives its transaction would reach other clients.
        return $database->transaction(function () use ($database, $queries) {
            $database->getPdo()->exec("set local lock_timeout = 2000; set local statement_timeout = 3000");
            return $queries($database);
        });
    }
    if (in_array($database->getDriverName(), ["mysql", "mariadb"]) && empty($is_limited[$database->getName()])) {
        $limit = is_mariadb($database) ? "max_statement_time = 3" : "max_execution_time = 3000";
        $is_limited[$database->getName()] = $database->statement("set session lock_wait_timeout = 2, $limit");
    }
    return $queries($database);
}

function is_mariadb($database): bool { return stripos($database->getPdo()->getAttribute(\PDO::ATTR_SERVER_VERSION), "mariadb") !== false; }

// A store lists its queues, counts one, shows the jobs at its two ends, and tells of its own health.
class DatabaseStore
{
    const COLUMNS = ["id", "attempts", "reserved_at", "available_at", "created_at"];
    public $isWhole = true;
    private $settings, $payloads = [];

    public function __construct(array $settings) { $this->settings = $settings; }

    private function query(callable $query)
    {
        return limited($this->settings["connection"] ?? null, function ($database) use ($query) {
            return $query($database->table($this->settings["table"]), $database);
        });
    }

    // One step through the index for each name, where `distinct` would read all of it.
    public function queues(): array
    {
        for ($names = []; count($names) <= MOST_QUEUES; $names[] = $next) {
            $next = $this->query(function ($jobs) use ($names) {
                return ($names ? $jobs->where("queue", ">", end($names)) : $jobs)->min("queue");
            });
            if ($next === null) {
                break;
            }
        }
        return $names;
    }

    // `first` identifies the job that is next in line.
    public function count(string $queue, int $retry_after): array
    {
        [$now, $expired] = [time(), time() - $retry_after];
        $ready = "(reserved_at is null and available_at <= $now or reserved_at <= $expired)";
        $counts = "count(*) as total, count(case when $ready then 1 end) as ready, min(case when $ready then id end) as first_id,
            count(case when reserved_at > $expired then 1 end) as held, max(attempts) as attempts,
            min(case when $ready then coalesce(reserved_at + $retry_after, available_at) end) as ready_since";
        $count = function ($rows) use ($counts) { return $rows->selectRaw($counts)->first(); };
        $row = $this->atOneEnd($queue, "asc", MOST_ROWS, $count);
        // The whole front may be jobs for next week.
        $row = $row->total == MOST_ROWS && !$row->ready ? $this->atOneEnd($queue, "desc", MOST_ROWS, $count) : $row;
        $newest = $this->atOneEnd($queue, "desc", 1, function ($rows) { return $rows->value("created_at"); });
        return [
            "ready" => $row->ready, "delayed" => $row->total - $row->ready - $row->held, "reserved" => $row->held,
            "oldest_ready_s" => $row->ready ? $now - $row->ready_since : 0, "max_attempts" => $row->attempts ?? 0,
            "newest_s" => $newest ? max(0, $now - $newest) : null, "first" => $row->first_id,
        ] + ($row->total == MOST_ROWS ? ["capped" => true] : []);
    }

    // Runs a query on the first or the last rows of a queue.
    private function atOneEnd(string $queue, string $order, int $most, callable $query)
    {
        return $this->query(function ($jobs, $database) use ($queue, $order, $most, $query) {
            $rows = $jobs->select(self::COLUMNS)->where("queue", $queue)->orderBy("id", $order)->limit($most);
            return $query($database->query()->fromSub($rows, "one_end"));
        });
    }

    // Up to $most jobs from the front of the queue and as many from its back, and whether those are all.
    public function jobs(string $queue, int $retry_after, int $most): array
    {
        $by_id = function ($rows) { return $rows->get()->keyBy("id")->all(); };
        $front = $rows = $this->atOneEnd($queue, "desc", $most, $by_id);
        $is_whole = count($rows) < $most;
        if (!$is_whole) {
            $front = $this->atOneEnd($queue, "asc", MOST_ROWS, function ($rows) use ($by_id, $most) {
                return $by_id($rows->where("available_at", "<=", time())->orderBy("id")->limit($most));
            });
            // A search also asks for each row that was seen before. The back comes last, since a released job moves there.
            $seen = $most < Flow::SEARCHED ? [] : $this->query(function ($jobs) use ($by_id, $queue) {
                return $by_id($jobs->select(self::COLUMNS)->whereIntegerInRaw("id", array_keys($this->payloads))->where("queue", $queue));
            });
            $rows = $front + $seen + $this->atOneEnd($queue, "desc", $most, $by_id);
        }
        if ($unread = array_keys(array_diff_key($rows, $this->payloads))) {
            $this->payloads += array_map([self::class, "describe"], $this->query(function ($jobs) use ($unread) {
                return $jobs->whereIn("id", $unread)->selectRaw("id, substr(payload, 1, 600) as start")->pluck("start", "id")->all();
            }));
        }
        $jobs = [];
        foreach (array_intersect_key($rows, $this->payloads) as $id => $row) {
            $jobs[$this->payloads[$id]["uuid"] ?? $id] = $this->payloads[$id]
                + ["attempts" => (int) $row->attempts, "held_since" => $row->reserved_at, "is_in_front" => isset($front[$id])];
        }
        return [$jobs, $is_whole && count($jobs) === count($rows)];
    }

    // The start of a payload is enough, and the data of the job comes later.
    public static function describe(string $start): array
    {
        return [
            "uuid" => found("/\"uuid\":\"([^\"]+)/", $start), "timeout" => found("/\"timeout\":(\d+)/", $start),
            "class" => stripslashes((string) found("/\"displayName\":\"([^\"]+)/", $start)),
        ];
    }

    // $waiting has the first job of each queue that did not move.
    public function health(array $waiting): array
    {
        $health = ["driver" => app("db")->connection($this->settings["connection"] ?? null)->getDriverName(), "answers" => true];
        if (!$waiting || !in_array($health["driver"], ["mysql", "mariadb", "pgsql"])) {
            return $health;
        }
        // Workers skip a locked row without a word. This asks as they do, for a shared lock that ends with the query.
        $health["rows_locked"] = attempt(null, function () use ($waiting) {
            return $this->query(function ($jobs, $database) use ($waiting) {
                $lock = is_mariadb($database) ? "lock in share mode skip locked" : "for share skip locked";
                return count((clone $jobs->whereIn("id", $waiting))->lock($lock)->pluck("id")) < $jobs->count();
            });
        });
        $oldest = $health["driver"] === "pgsql"
            ? "select extract(epoch from now() - xact_start)::int as age, pid as thread from pg_stat_activity where backend_xid is not null"
            : "select timestampdiff(second, trx_started, now()) as age, trx_mysql_thread_id as thread from information_schema.innodb_trx";
        $open = !$health["rows_locked"] ? null : attempt(null, function () use ($oldest) {
            return $this->query(function ($_, $database) use ($oldest) { return $database->selectOne("$oldest order by 1 desc limit 1"); });
        });
        return $health + ($open ? ["open_transaction_s" => $open->age, "transaction_thread" => $open->thread] : []);
    }
}

// The failures that Laravel records. Only they tell a job that failed from one that finished.
class FailedJobs
{
    const MOST_SHOWN = 12;
    private $lastId;

    public function __construct()
    {
        $this->lastId = attempt(null, function () { return $this->query(function ($rows) { return (int) $rows->max("id"); }); });
    }

    private function query(callable $query)
    {
        $failed = config("queue.failed");
        $is_table = isset($failed["table"]) && strpos((string) config("queue.failed.driver", "database"), "database") === 0;
        return !$is_table ? null : limited($failed["database"] ?? null, function ($database) use ($failed, $query) {
            return $query($database->table($failed["table"]));
        });
    }

    // The connection, queue and uuid of each failure since the look began, or null if none are recorded.
    public function duringLook(): ?array
    {
        return $this->lastId === null ? null : $this->query(function ($rows) {
            $has_uuid = config("queue.failed.driver") === "database-uuids";
            $rows = $rows->where("id", ">", $this->lastId)->limit(MOST_ROWS)->get(["connection", "queue", $has_uuid ? "uuid" : "payload"]);
            return $rows->map(function ($row) {
                return (array) $row + ["uuid" => DatabaseStore::describe($row->payload ?? "")["uuid"]];
            })->all();
        });
    }

    public function printLatest(): void
    {
        if ($this->lastId === null) {
            say(skipped("failed jobs are not kept in a table that can be read"));
            return;
        }
        $rows = $this->query(function ($rows) { return $rows->orderByDesc("id")->limit(self::MOST_SHOWN)->get(); })
            ->where("failed_at", ">=", date("Y-m-d H:i:s", time() - DAY));
        say(row("failed_jobs", ["shown" => count($rows)]));
        foreach ($rows->reverse() as $row) {
            $job = Timeouts::note(DatabaseStore::describe($row->payload));
            say(substr($row->failed_at, 0, 19) . " " . ltrim("$job[class] $row->exception"));
        }
    }
}
