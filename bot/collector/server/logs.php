<?php
namespace QueueTriage;

// ---- Logs

const MOST_FRAMES = 3;
const ENTRY = "/^\[20[^]]*\] [\w-]+\.[A-Z]+: |^\{\"message\":/";
const STAMP = "/^(?:\{.*?|.{0,29}?)(20\d\d-\d\d-\d\d)[ T_](\d\d:\d\d)/";

function tail(string $file, int $bytes = 2000000): string
{
    $start = is_file($file) ? max(0, filesize($file) - $bytes) : null;
    $text = $start === null ? "" : (string) @file_get_contents($file, false, null, $start, $bytes);
    return $start ? (string) strstr($text, "\n") : $text;
}

// Each log after its last rotation. A daemon goes on writing to that if it was never told of the rotation.
function with_rotations(array $logs): array
{
    return flatten(array_map(function ($log) {
        return array_merge(array_slice(preg_grep("/\d$/", paths("$log-[0-9]*")), -1), paths("$log.1"), [$log]);
    }, $logs));
}

// The lines of a log that $select keeps, and of those the last that fit.
function show_log(string $log, int $bytes, callable $select): array
{
    // Whoever can write to the folder could point a link at a private file of the user who runs this.
    if (is_link($log) || (file_exists($log) && !is_file($log))) {
        return ["--- $log", skipped("not a plain file")];
    }
    if (!is_readable($log) && (file_exists($log) || !is_executable(dirname($log) . "/."))) {
        return ["--- $log", skipped("this user may not read it")];
    }
    $lines = lines(preg_replace(["/\e\[[0-9;]*m|\r/", "/^===/m"], ["", " ==="], tail($log)));
    return array_merge(["--- $log"], fitting($select(recent($lines)), $bytes) ?: ["(none)"]);
}

// Drops the lines from before Collector::$oldestStamp. A line with no stamp is as old as the one above.
function recent(array $lines): array
{
    $is_old = false;
    return array_filter($lines, function ($line) use (&$is_old) {
        $is_old = preg_match(STAMP, $line, $stamp) ? "$stamp[1] $stamp[2]" < Collector::$oldestStamp : $is_old;
        return !$is_old && trim($line) !== "";
    });
}

// A pattern for a line that names a process of one of these programs.
function naming(array $programs): string
{
    $names = array_map(function ($name) { return preg_quote($name, "/"); }, $programs);
    return "/(?<![\w.-])(" . implode("|", $names) . ")([_-]\d+)?(?![\w.-])/";
}

function manager_log(string $log, array $programs): array
{
    return flatten(array_map(function ($log) use ($programs) {
        return show_log($log, 10000, function ($lines) use ($programs) { return manager_lines($lines, $programs); });
    }, with_rotations([$log])));
}

function manager_lines(array $lines, array $programs): array
{
    [$kept, $spawn_error, $ours] = [[], [], naming($programs)];
    foreach ($lines as $line) {
        // A spawn error names no process, and belongs to that of the next line.
        if (preg_match($ours, $line)) {
            array_push($kept, ...$spawn_error, ...[$line]);
        } elseif (preg_match("/supervisord started|received SIG.* request/", $line)) {
            $kept[] = $line;
        }
        $spawn_error = strpos($line, " spawnerr: ") && !preg_match($ours, $line) ? [$line] : [];
    }
    return $kept;
}

// What workers print, with each log entry among it shortened. In laravel.log, any other line is a part of some message.
function output_lines(array $lines, bool $entries_only = false): array
{
    [$kept, $entry] = [[], []];
    foreach ($lines as $line) {
        $is_entry = preg_match(ENTRY, $line);
        if (preg_match("/^(PHP +\d+\. |#\d+ )/", $line)) {
            // An error of a web request is left out. The arguments of a call are data.
            $entry = strpos($line, "public/index.php") ? [] : $entry;
            $call = preg_match("/\/Jobs\/|Queue\/Worker|\/artisan/", $line) ? found("/^([^:]*: [^(]*\()/", $line) : null;
            if ($entry && $call && count($entry) <= MOST_FRAMES) {
                $entry[] = "$call)";
            }
        } elseif ($is_entry || (!$entries_only && !preg_match("/^(\[stacktrace\]|\[previous exception\]|\"\} *$)/", $line))) {
            array_push($kept, ...$entry, ...($is_entry ? [] : [$line]));
            $entry = $is_entry ? short_entry($line) : [];
        }
    }
    return array_merge($kept, $entry);
}

// An entry that may matter keeps its message, the job and the exception. The rest of its context is data.
function short_entry(string $line): array
{
    if (!preg_match("/\.(WARNING|ERROR|CRITICAL|ALERT|EMERGENCY): |\"level\":[3-6]\d\d| took \d|[Tt]imed ?[Oo]ut/", $line)) {
        return [];
    }
    $fields = function (string ...$names) use ($line) {
        return array_filter(array_map(function ($name) use ($line) { return found("/(\"$name\":(\"[^\"]*\"|[\d.]+))/", $line); }, $names));
    };
    if ($line[0] === "{") {
        $context = "\"context\":{" . implode(",", $fields("job", "timeout", "seconds", "class", "file")) . "}";
        return ["{" . implode(",", array_merge($fields("message"), [$context], $fields("level_name", "datetime"))) . "}"];
    }
    $exception = strstr($line, "\"exception\":\"[object]");
    $context = implode(",", array_merge($fields("job", "timeout", "seconds"), $exception ? [$exception] : []));
    return [preg_replace("/ (\{\"|\[\{|\[\").*/", "", $line) . ($context ? " {" . $context . ($exception ? "" : "}") : "")];
}

// The last lines that fit. Before them come up to 8 earlier jobs that started and never ended, since on a busy queue
// the job that killed a worker is soon far up the log.
function fitting(array $lines, int $bytes): array
{
    $lines = array_values($lines);
    for ($first = count($lines); $first > 0 && ($bytes -= 1 + min(WIDTH, strlen($lines[$first - 1]))) > 0; $first--);
    $open = [];
    $rows = preg_grep("/(RUNNING|DONE|FAIL|RELEASED)$|\] (Process|Failed)|\"status\":\"/", array_slice($lines, 0, $first));
    foreach ($rows as $number => $line) {
        $job = found("/(\]\[[^]]+\] |\"uuid\":\"[^\"]*\")/", $line) ?? found("/(\w+(\\\\\w+)+)/", $line) ?? "";
        $open[$job] = $open[$job] ?? [];
        preg_match("/RUNNING$|\] Processing: |\"status\":\"starting\"/", $line) ? array_push($open[$job], $number) : array_pop($open[$job]);
    }
    $unfinished = array_slice(array_intersect_key($lines, array_flip(flatten($open))), -8);
    return array_merge($unfinished, array_slice($lines, $first));
}
