<?php
namespace QueueTriage;

// ---- The second program: it boots the app once, in a process of its own. It prints no payload, and takes no job.

const CONNECT_SECONDS = 3;

function look_inside(array $request): void
{
    say(row("php", ["version" => PHP_VERSION, "pcntl" => function_exists("pcntl_alarm"), "posix" => function_exists("posix_kill")]));
    say("memory_limit=" . ini_get("memory_limit"));
    $_SERVER["argv"] = array_merge(["artisan"], $request["env_option"] ? ["--env=$request[env_option]"] : []);
    $manifests = sys_get_temp_dir() . "/queue-triage-" . bin2hex(random_bytes(8));
    $remove_manifests = function () use ($manifests) {
        array_map("unlink", paths("$manifests/*"));
        is_dir($manifests) && rmdir($manifests);
    };
    // An invalid .env makes Laravel exit, and a fatal error cannot be caught.
    $last_words = ["boot error=Exit", failed("the app exits while it boots, as it does when .env is invalid")];
    register_shutdown_function(function () use (&$last_words, $remove_manifests) {
        $remove_manifests();
        say(...$last_words, ...["finished"]);
        // Exiting here keeps the error trackers of the app from reporting on this run.
        exit;
    });
    try {
        boot($manifests, $remove_manifests);
        $last_words = [failed("PHP ended with a fatal error")];
        attempt("the queues", __NAMESPACE__ . "\look", $request);
    } catch (\Throwable $error) {
        say(row("boot", ["error" => get_class($error), "at" => basename($error->getFile()) . ":" . $error->getLine()]));
        say_failure("the app cannot boot", $error);
    }
    $last_words = [];
}

function say(string ...$lines): void
{
    foreach ($lines as $line) {
        fwrite(STDOUT, "@collected " . strtok($line, "\r\n") . "\n");
    }
}

function say_failure(string $what, \Throwable $error): void
{
    say(failed("$what: " . get_class($error) . ": " . strtok($error->getMessage(), "\r\n")));
}

// The result of a step, or null if it throws. That is said to be a failure, unless the step has no name.
function attempt(?string $what, callable $step, ...$arguments)
{
    try {
        return $step(...$arguments);
    } catch (\Throwable $error) {
        if ($what) {
            say_failure($what, $error);
        }
        return null;
    }
}

function boot(string $manifests, callable $remove_manifests): void
{
    require "./vendor/autoload.php";
    $app = require "./bootstrap/app.php";
    // Laravel rewrites these two lists at boot if they are missing or stale, so it is given copies.
    $paths = ["APP_PACKAGES_CACHE" => $app->getCachedPackagesPath(), "APP_SERVICES_CACHE" => $app->getCachedServicesPath()];
    foreach (@mkdir($manifests, 0700) ? $paths : [] as $variable => $path) {
        if (!is_file($path) || @copy($path, "$manifests/$variable")) {
            $_ENV[$variable] = $_SERVER[$variable] = "$manifests/$variable";
        }
    }
    $app->afterBootstrapping(\Illuminate\Foundation\Bootstrap\LoadConfiguration::class, function ($app) { make_quiet($app["config"]); });
    // A provider may hang as it boots, and PHP is then killed with no chance to clean up.
    $app->beforeBootstrapping(\Illuminate\Foundation\Bootstrap\BootProviders::class, $remove_manifests);
    $app->make(\Illuminate\Contracts\Console\Kernel::class)->bootstrap();
}

// Nothing is logged or recorded, and a server that does not answer is not waited for.
function make_quiet($config): void
{
    $nowhere = ["driver" => "monolog", "handler" => \Monolog\Handler\NullHandler::class];
    foreach (array_keys($config->get("logging.channels", [])) as $name) {
        $config->set("logging.channels.$name", $nowhere);
    }
    $config->set(["logging.channels.null" => $nowhere, "logging.default" => "null"]);
    $config->set(["telescope.enabled" => false, "pulse.enabled" => false]);
    foreach (class_exists("PDO") ? $config->get("database.connections", []) : [] as $name => $connection) {
        if (($connection["driver"] ?? "") !== "sqlsrv") {
            $config->set("database.connections.$name.options." . \PDO::ATTR_TIMEOUT, CONNECT_SECONDS);
        }
    }
    foreach ($config->get("database.redis", []) as $name => $connection) {
        if (isset($connection["host"]) || isset($connection["url"])) {
            $limits = array_fill_keys(["timeout", "read_timeout", "read_write_timeout"], CONNECT_SECONDS);
            $config->set("database.redis.$name", $limits + $connection);
        }
    }
}
