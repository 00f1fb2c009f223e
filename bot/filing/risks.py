"""How a ticket is titled for each warning which shows that work is at risk now."""

HEADINGS = {
    "LOG_NOT_WRITABLE": "The log cannot be written",
    "DISK_FULL": "Disk full",
    "WORKER_RUNS_OLD_CODE": "Workers run old code",
    "ORPHANED_WORKERS": "Orphaned workers",
    "HORIZON_ENV_NOT_CONFIGURED": "Horizon has no settings for this environment",
    "JOBS_BYPASS_THE_QUEUE": "Jobs bypass the queue",
    "STALE_CONFIG_CACHE": "Cached configuration is stale",
    "REDIS_EVICTS_KEYS": "Redis evicts queued jobs",
    "QUEUE_SHARED_WITH_ANOTHER_APP": "Another app takes the jobs",
    "STALE_JOB_LOCK": "Stale job lock",
}
