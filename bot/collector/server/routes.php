<?php
namespace QueueTriage;

// ---- What the files and processes of the server say about where jobs go. The app is told this before it boots.

const ROUTING = ["QUEUE_CONNECTION", "REDIS_QUEUE", "DB_QUEUE", "REDIS_DB", "REDIS_PREFIX", "APP_NAME", "REDIS_HOST", "DB_DATABASE"];

// The routing settings in which the workers differ from .env, and so from the web side.
function overrides(Pool $pool): array
{
    $web = getenv() + parse_settings(read(".env"));
    $overrides = [];
    foreach (is_file("bootstrap/cache/config.php") ? [] : $pool->workers as $worker) {
        $overrides += array_diff_assoc(array_intersect_key($worker->environment(), array_flip(ROUTING), $web), $web);
    }
    // A value that refers to another is not understood here.
    return array_diff_key($overrides, preg_grep("/\\$\{/", $web));
}

// The workers of other folders whose settings name the same Redis keys or the same database as ours.
function neighbours(Pool $pool): array
{
    $neighbours = [];
    foreach ($pool->otherWorkers as $worker) {
        $folder = $worker->appFolder();
        if ($folder === "" || !is_readable("$folder/.env") || !preg_match("/ (queue|horizon):work/", $worker->command)) {
            continue;
        }
        [$ours, $theirs] = [getenv() + parse_settings(read(".env")), $worker->environment() + parse_settings(read("$folder/.env"))];
        [$our_config, $their_config] = [read("config/database.php"), read("$folder/config/database.php")];
        $are_alike = $our_config === $their_config || (strpos($our_config, "REDIS_PREFIX") && strpos($their_config, "REDIS_PREFIX"));
        $options = worker_options($worker->command);
        $neighbours[] = [
            "folder" => $folder, "env" => $theirs["APP_ENV"] ?? null, "queues" => $options["queues"],
            "connection" => $options["connection"] ?? $theirs["QUEUE_CONNECTION"] ?? "",
            "redis" => $are_alike && redis_address($ours) == redis_address($theirs),
            "database" => database_address($ours) && database_address($ours) == database_address($theirs),
        ];
    }
    return $neighbours;
}

function redis_address(array $settings): array
{
    $settings += ["REDIS_HOST" => "127.0.0.1", "REDIS_PORT" => "6379", "REDIS_DB" => "0", "REDIS_PREFIX" => $settings["APP_NAME"] ?? ""];
    return settings_named("/^REDIS_(URL|HOST|PORT|SOCKET|DB|PREFIX|QUEUE)$/", $settings);
}

// Empty for a SQLite file inside the app, which is its own.
function database_address(array $settings): array
{
    $address = settings_named("/^(DATABASE_URL|DB_(URL|CONNECTION|HOST|PORT|SOCKET|DATABASE|PREFIX|QUEUE|QUEUE_TABLE))$/", $settings);
    $is_own_file = ($address["DB_CONNECTION"] ?? "") === "sqlite" && strpos($address["DB_DATABASE"] ?? "", "/") !== 0;
    return $is_own_file ? [] : $address;
}

function settings_named(string $pattern, array $settings): array
{
    return array_intersect_key($settings, array_flip(preg_grep($pattern, array_keys($settings))));
}

// Whether a crontab, a unit or a process runs the scheduler of this app.
function is_scheduler_seen(Pool $pool): bool
{
    $tables = implode("\n", array_map(__NAMESPACE__ . "\\read", paths("/etc/crontab", "/etc/cron.d/*")));
    $entries = preg_grep("/^[^#]*schedule:run/", lines($tables . "\n" . (is_installed("crontab") ? run(["crontab", "-l"]) : "")));
    foreach (matching($pool->processes, "/artisan.* schedule:(work|run)/") as $process) {
        $entries[] = "$process->command " . $process->appFolder();
    }
    $text = str_replace("~/", getenv("HOME") . "/", implode("\n", array_merge($entries, system_facts("cron"))));
    return mentions_app($text) || unit_files("/schedule:(work|run)/");
}
