"""What one look costs the server and the store, in CPU seconds. It needs the programs of tests/lab.

The store holds a million rows or keys, and no worker runs, so that all of the store's time is the collector's.
"""

import resource

import psutil

from benchmarks.figure import Figure
from tests.lab.lab import Lab

MILLION = 1_000_000
WHOLE_GAP = "20"


def _server() -> Figure:
    with Lab("redis") as lab:
        lab.start_pool(numprocs=8)
        lab.keep_dispatching(every=0.1)
        log = lab.storage / "logs/worker.log"
        log.write_text(log.read_text() * (2_000_000 // log.stat().st_size))
        before = _children_cpu()
        lab.collect(COUNT_GAP=WHOLE_GAP)
        took = _children_cpu() - before
    return Figure("A look at 8 busy workers: the server's CPU", f"{took:.2f} s", "", "under 2 s", took < 2)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _store(measure: str, lab: Lab, pid: int, shows: str, baseline: str = "") -> Figure:
    store = psutil.Process(pid)
    before = sum(store.cpu_times()[:2])
    output = lab.collect(COUNT_GAP=WHOLE_GAP)
    took = sum(store.cpu_times()[:2]) - before
    return Figure(measure, f"{took:.2f} s", baseline, "under 1 s", took < 1 and shows in output)


def _rows() -> Figure:
    with Lab("mariadb") as lab:
        lab.push("SendReceipt")
        lab.copy_job(MILLION, "elt(1 + seq % 3, 'default', 'mail', 'reports')")
        # MariaDB goes on writing the new rows to disk for a while.
        lab.sql("flush tables jobs for export; unlock tables; analyze table jobs")
        measure = "A look at a million rows in 3 queues: MariaDB's CPU"
        return _store(measure, lab, lab.mariadb.pid, "queue database:mail ready=10000", "7.5 s in 0.2.0")


def _keys() -> Figure:
    with Lab("redis") as lab:
        lab.push("SendReceipt")
        fill = (
            "local job = redis.call('lindex', KEYS[1], 0) "
            f"for n = 1, {MILLION} do redis.call('set', 'page:' .. n, n) redis.call('rpush', KEYS[1], job) end"
        )
        lab.redis_cli("eval", fill, "1", "shop_database_queues:default")
        measure = "A look at a million keys and a million jobs: Redis's CPU"
        return _store(measure, lab, lab.redis.pid, f"queue redis:default ready={MILLION + 1}")


def run() -> list[Figure]:
    return [_server(), _rows(), _keys()]
