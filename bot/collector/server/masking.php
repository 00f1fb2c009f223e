<?php
namespace QueueTriage;

// ---- Secrets. Every line passes through here on its way out.

const WIDTH = 700;

class Mask
{
    const SECRET_SETTING = "/pass|_pwd|secret|key|token|dsn|webhook|credential|auth|private|salt/i";
    const PLACE_SETTING = "/(^|_)(NAME|HOST|HOSTNAME|PREFIX|QUEUE|DATABASE|ENV|CONNECTION|PROCESS)(_|$)/i";
    const NAME = "(?:password|passwd|pwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|app_key|signature)";
    const WORD = "(?:\"[^\"]*\"|\047[^\047]*\047|[^ ,;&\"\047]+)";
    const QUERY_START = "(?:select (?:\*|(?:count|min|max)\([\w*`\"]+\)(?: as \S+)?|exists\(select \*) from"
        . "|insert(?: ignore)? into|update|delete from) [^ )]+";

    // What follows \K is masked.
    const PATTERNS = [
        "~" . self::NAME . "[a-z_]*\\\\?[\"\047]? ?(?:=>?|:) ?\K" . self::WORD . "~i",
        "~--[a-z-]*" . self::NAME . " \K" . self::WORD . "~i",
        "~(?:bearer|authorization: basic) \K[^ \"\047]+~i",
        "~://\K[^ /]*(?=@)~",
        "~(?:https?://[^ ?]*\?|hooks\.slack\.com/)\K[^ \"\047`]+~i",
        "~\b(?:[sr]k_(?:live|test)_|whsec_|xox[a-z]-|gh[pousr]_|github_pat_|AKIA)[\w-]{8,}~",
        // An invalid line of .env is quoted in its error, and the values of a query in theirs.
        "~encountered [a-z ]* at \K.+~i",
        "~\bSQL: (?>" . self::QUERY_START . " ?|\w+ ?)?\K.+~i",
        "~(?:duplicate entry |detail: |duplicate key value is |incorrect \w+ value: )\K.+~i",
        "~(?: near (?=[\"\047])|invalid input \w+ for [\w ]+: )\K.+~i",
    ];
    const PAYLOAD = "~(?:\{\\\\?\"uuid\\\\?\":|O:\d+:\\\\?\").*~";

    private $secrets = [];

    // The values of settings are masked wherever they turn up: those with a telling name, and those that look random.
    public function learn(array $settings): void
    {
        foreach ($settings as $name => $value) {
            // A password such as "laravel" is also a part of paths and program names, which must stay whole.
            $is_named = preg_match(self::SECRET_SETTING, $name) && strlen($value) >= (preg_match("/^[a-z]*$/", $value) ? 13 : 6);
            $is_random = !preg_match(self::PLACE_SETTING, $name) && preg_match("/^(?=.*\d)(?=.*[a-z])\w[\w+\/=.|-]{15,}$/i", $value);
            $this->secrets += $is_named || $is_random ? [$value => "[redacted]"] : [];
        }
    }

    public function __invoke(string $line): string
    {
        $line = strtr(substr($line, 0, 4 * WIDTH), $this->secrets);
        $line = preg_replace(self::PATTERNS, "[redacted]", $line);
        $line = preg_replace(self::PAYLOAD, "[redacted]", $this->withoutJson($line));
        return substr(preg_replace("/[\\0-\\x08\\x0a-\\x1f]/", " ", $line), 0, WIDTH);
    }

    // JSON in an exception is data: a response, or a whole job whose class is gone. Only the name of that class is kept.
    // The context of a log entry is JSON too, but is already cut down to what matters.
    private function withoutJson(string $line): string
    {
        $before = preg_match("/\] \S+\.[A-Z]+: /", $line) ? "\(code: " : "(?:\(code: |Exception: |Error: )";
        if (!preg_match("/^(.*?(?:(?=\{\\\\\")|{$before}[^{]*(?=\{\")))(.*)/", $line, $parts)) {
            return $line;
        }
        $class = found("/^(\{\\\\?\"__PHP_Incomplete_Class_Name\\\\?\":\\\\?\"[^\"]*\")/", $parts[2]);
        return $parts[1] . ($class ? "$class}" : "[redacted]") . found("/^.*\}((?: at \/| in \/|\",).*)/", $parts[2]);
    }
}

// The settings of a .env file, or of a list of NAME=value.
function parse_settings(string $text): array
{
    preg_match_all("/^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*(?|\"(.*)\"|\047(.*)\047|(.*?)(?:[ \t]+#.*|\s*)$)/m", $text, $pairs);
    return array_combine($pairs[1], $pairs[2]);
}
