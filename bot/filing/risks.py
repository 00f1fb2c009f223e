"""The warnings which show that work is at risk now. Each opens a ticket where no finding does."""

from bot.classifier.answer import Answer, ConfigWarning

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
"""How each one's ticket is titled."""


def leading_risk(answer: Answer) -> ConfigWarning | None:
    return next((warning for warning in answer.warnings if warning.id in HEADINGS), None)
