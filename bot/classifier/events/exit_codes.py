"""The exit statuses of a worker that have a meaning."""

CLEAN = 0
ERROR = 1
"""An uncaught error. Also a job timeout, where the worker cannot kill itself."""
MEMORY_LIMIT = 12
"""The worker passed its `--memory`."""
TIMED_OUT = 124
"""From `Worker::$timedOutExitCode`, or from the `timeout` command."""
PHP_FATAL = 255

# A shell reports a child's signal as 128 plus its number.
SIGINT = 130
SIGKILL = 137
SIGSEGV = 139
SIGTERM = 143
