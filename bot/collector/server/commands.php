<?php
namespace QueueTriage;

// ---- Other programs

// What a command prints. It is killed when its time is up. Options: seconds, input, environment, and meanwhile,
// which is called about ten times a second.
function run(array $command, array $options = []): string
{
    $deadline = min(microtime(true) + ($options["seconds"] ?? 5), $_SERVER["REQUEST_TIME"] + gap() + 23);
    $process = proc_open("exec " . implode(" ", array_map("escapeshellarg", $command)) . " 2>&1",
        [["pipe", "r"], ["pipe", "w"]], $pipes, null, $options["environment"] ?? null);
    @fwrite($pipes[0], $options["input"] ?? "");
    fclose($pipes[0]);
    stream_set_blocking($pipes[1], false);
    for ($output = ""; !feof($pipes[1]) && microtime(true) < $deadline && strlen($output) < 8000000;) {
        [$readable, $none] = [[$pipes[1]], null];
        stream_select($readable, $none, $none, 0, 100000);
        $output .= stream_get_contents($pipes[1], 1000000);
        ($options["meanwhile"] ?? function () {})();
    }
    $output .= feof($pipes[1]) ? "" : "\n" . failed(basename($command[0]) . " did not answer in time");
    proc_terminate($process, 9);
    proc_close($process);
    return $output;
}

// A command as if typed, and its output.
function typed(string ...$command): array
{
    return array_merge(["$ " . implode(" ", $command)], lines(run($command)));
}

function is_installed(string $program): bool
{
    return (bool) array_filter(explode(":", getenv("PATH")), function ($folder) use ($program) {
        return is_executable("$folder/$program");
    });
}

// The seconds for which the queues are watched.
function gap(): int { return (int) getenv("COUNT_GAP"); }

// One section of what system_facts printed, at the top of this script. It arrives when the gap is over.
function system_facts(string $section): array
{
    static $facts;
    $facts = $facts ?? stream_get_contents(STDIN);
    $rest = explode("@@ $section\n", $facts, 2)[1] ?? "";
    return lines(preg_split("/^@@ /m", $rest)[0]);
}
