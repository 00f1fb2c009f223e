<?php
namespace QueueTriage;

// ---- Lines of output, and small helpers for both programs

const VERSION = "@VERSION@";
const DAY = 86400;

// A word and key=value pairs. What is not known is "-".
function row(string $start, array $fields): string
{
    foreach ($fields as $name => $value) {
        $value = is_bool($value) ? ($value ? "yes" : "no") : (is_array($value) ? implode(",", $value) : $value);
        $start .= " $name=" . preg_replace("/\s+/", "_", $value === null || $value === "" ? "-" : $value);
    }
    return $start;
}

// A failure rules out the all-clear. What was skipped does not.
function failed(string $why): string { return "(failed: $why)"; }
function skipped(string $why): string { return "(skipped: $why)"; }

function read(string $file): string { return is_file($file) ? (string) @file_get_contents($file, false, null, 0, 2000000) : ""; }
function lines(string $text): array { return preg_split("/\r?\n/", $text, -1, PREG_SPLIT_NO_EMPTY); }
function words(string $text): array { return preg_split("/[\s;&\"\047]+/", $text, -1, PREG_SPLIT_NO_EMPTY); }
function paths(string ...$patterns): array { return flatten(array_filter(array_map("glob", $patterns))); }
function flatten(array $lists): array { return array_merge([], ...array_values($lists)); }

// The first group of the first match, or null.
function found(string $pattern, string $text): ?string { return preg_match($pattern, $text, $match) ? $match[1] : null; }

function php_files_in(string $folder): array
{
    return array_merge(paths("$folder/*.php"), flatten(array_map(__FUNCTION__, glob("$folder/*", GLOB_ONLYDIR) ?: [])));
}
