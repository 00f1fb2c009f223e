<?php
namespace QueueTriage;

// ---- Supervisor. Its socket is usually for root alone. Its configuration and its log can be read by anyone.

class Supervisor extends Manager
{
    const SHOWN_KEYS = "/^(command|process_name|numprocs|directory|user|(auto|start|stop|kill)[a-z]*|exitcodes"
        . "|redirect_stderr|std(out|err)_logfile)$/";

    public $sections;
    private $file, $daemon, $programs = [], $groups = [];

    public static function find(Pool $pool): ?Manager
    {
        $candidates = [];
        foreach (matching($pool->processes, "/^(\S*python\S* (-[a-zA-Z]+ )*)?\S*supervisord( |$)/") as $daemon) {
            $named = found("/ (?:-[a-z]*c ?|--configuration[= ])(\S+)/", $daemon->command);
            $folder = $daemon->link("cwd");
            // The folder of a root process is hidden. A relative name is then tried in the app.
            $file = $named ? ($named[0] === "/" ? $named : ($folder ?: getcwd()) . "/$named") : self::defaultFile($folder);
            if ($daemon->isTrusted()) {
                $candidates[] = [$file, $daemon];
            }
        }
        // Then the usual places, for a supervisord that is down or whose file could not be told from its command.
        $parents = array_filter(array_column($candidates, 1), function ($daemon) use ($pool) { return $pool->descendsFrom($daemon->pid); });
        foreach (array_filter([getenv("SUPERVISOR_CONFIG"), self::defaultFile(getcwd()), self::defaultFile("")]) as $file) {
            $candidates[] = [$file, reset($parents) ?: null];
        }
        foreach ($candidates as [$file, $daemon]) {
            $supervisor = new Supervisor($file, $daemon, $pool);
            if ($supervisor->programs) {
                return $supervisor;
            }
        }
        return null;
    }

    // The first of the places in which supervisord looks.
    private static function defaultFile(string $folder): string
    {
        return paths(...preg_filter("/$/", "/supervisord.conf", [$folder, "$folder/etc", "/etc", "/etc/supervisor"]))[0] ?? "";
    }

    private function __construct(string $file, ?Process $daemon, Pool $pool)
    {
        [$this->file, $this->daemon, $this->pids, $this->sections] = [$file, $daemon, $daemon ? [$daemon->pid] : [], read_ini($file)];
        foreach (words($this->sections["include"]["files"] ?? "") as $pattern) {
            foreach (paths($pattern[0] === "/" ? $pattern : dirname($file) . "/$pattern") as $included) {
                $this->sections += read_ini($included);
            }
        }
        $started = [];
        foreach ($daemon && $pool->descendsFrom($daemon->pid) ? $pool->workers : [] as $worker) {
            $started[] = $name = $worker->environment()["SUPERVISOR_PROCESS_NAME"] ?? "";
            $started[] = preg_replace("/[_-]\d+$/", "", $name);
        }
        foreach (preg_filter("/^program:/", "", array_keys($this->sections)) as $name) {
            $program = $this->sections["program:$name"] + ["command" => "", "directory" => ""];
            $place = preg_match("/ \/\S*\/artisan /", $program["command"]) ? $program["command"] : "$program[command] $program[directory]";
            $is_for_queues = preg_match("/queue|worker|horizon|job/i", "$name " . basename($program["command"]));
            if (in_array($name, $started, true) || ($is_for_queues && mentions_app($place))) {
                $this->programs[] = $name;
            }
        }
        foreach (preg_filter("/^group:/", "", array_keys($this->sections)) as $name) {
            $members = preg_split("/[ ,]+/", $this->sections["group:$name"]["programs"] ?? "");
            $this->groups += array_intersect($members, $this->programs) ? [$name => implode(",", $members)] : [];
        }
        // The folder of a worker that another user runs is hidden. Then the log tells whose worker it is.
        preg_match_all("/spawned: .(\S+). with pid (\d+)/", $this->programs ? tail($this->logFile()) : "", $spawned);
        $latest = array_combine($spawned[1], array_map("intval", $spawned[2]));
        $this->workerPids = array_values(array_intersect_key($latest, array_flip(preg_grep(naming($this->programs), $spawned[1]))));
    }

    public function configuration(): array
    {
        $lines = [];
        foreach ($this->programs as $name) {
            $lines[] = "[program:$name]";
            foreach (preg_grep(self::SHOWN_KEYS, array_keys($this->sections["program:$name"])) as $key) {
                $lines[] = "$key=" . $this->sections["program:$name"][$key];
            }
        }
        foreach ($this->groups as $name => $members) {
            array_push($lines, "[group:$name]", "programs=$members");
        }
        return $lines;
    }

    public function status(): array
    {
        if (!$this->daemon || !Process::find($this->daemon->pid)) {
            return [is_dir("/proc/1") ? "manager name=supervisord running=no" : skipped("the processes of root are hidden")];
        }
        $rows = $this->ourRows(system_facts("supervisor"));
        if (!$rows && (is_writable($this->sections["unix_http_server"]["file"] ?? "") || isset($this->sections["inet_http_server"]))) {
            // A supervisord in a virtualenv has its supervisorctl beside it.
            $beside = found("/(\/\S*)\/supervisord( |$)/", $this->daemon->command) . "/supervisorctl";
            $rows = $this->ourRows(lines(run([is_installed("supervisorctl") ? "supervisorctl" : $beside, "-c", $this->file, "status"])));
        }
        return $rows ? array_merge(["$ supervisorctl status"], $rows)
            : [skipped("this user may not ask supervisord; its log and the processes follow")];
    }

    private function ourRows(array $rows): array
    {
        return preg_grep(naming(array_merge($this->programs, array_keys($this->groups))), preg_grep("/^\S+ +[A-Z]{3,}( |$)/", $rows));
    }

    public function log(): array { return manager_log($this->logFile(), $this->programs); }

    private function logFile(): string
    {
        $log = $this->sections["supervisord"]["logfile"] ?? "supervisord.log";
        return strpos($log, "/") === 0 ? $log : dirname($this->file) . "/$log";
    }

    public function workerLogs(): array
    {
        $patterns = [];
        foreach ($this->programs as $name) {
            foreach (["stdout", "stderr"] as $stream) {
                // A program that names no log gets one with a random name.
                $automatic = ($this->sections["supervisord"]["childlogdir"] ?? "/tmp") . "/$name*-$stream---*.log";
                $log = $this->sections["program:$name"]["{$stream}_logfile"] ?? "AUTO";
                $pattern = preg_replace(["/%\(program_name\)s/", "/%\(\w+\)\d*[sd]/"], [$name, "*"], $log);
                array_push($patterns, ...($log === "AUTO" ? [$automatic] : [$pattern, "$pattern.1"]));
            }
        }
        return preg_replace("/\.1$/", "", paths(...$patterns));
    }
}

// The sections of an INI file as Python reads it: an indented line continues the value above.
function read_ini(string $file): array
{
    [$sections, $section, $key, $key_indent] = [[], "", null, 0];
    foreach (lines(str_replace("%(here)s", dirname($file), read($file))) as $line) {
        $text = trim(preg_replace("/(^|\s)[;#].*/", "", $line));
        $indent = strspn($line, " \t");
        if ($text !== "" && $key !== null && $indent > $key_indent) {
            $sections[$section][$key] .= " $text";
        } elseif (preg_match("/^\[(.*)\]$/", $text, $match)) {
            [$section, $key] = [$match[1], null];
            $sections[$section] = [];
        } elseif (preg_match("/^(.+?)\s*[=:]\s*(.*)/", $text, $match)) {
            [$key, $key_indent] = [$match[1], $indent];
            $sections[$section][$key] = $match[2];
        }
    }
    return $sections;
}
