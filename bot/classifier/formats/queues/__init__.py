"""Looks at the queues, and at the server that holds them."""

from bot.classifier.formats.queues import (
    app_report,
    jobs_table,
    maintenance,
    monitor,
    redis,
    server,
    sqs,
    tinker,
    watch,
)

FORMATS = [one.FORMAT for one in (app_report, watch, monitor, tinker, jobs_table, redis, sqs, maintenance, server)]
