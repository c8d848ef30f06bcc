import os
import shutil
import subprocess
import sys
import time

import dask.config
import pytest
from distributed import Client, KilledWorker, LocalCluster

from seedscope import run
from seedscope.batch.executors import cluster_pool

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}

# Dask leaves sockets to the garbage collector when a worker dies.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")


def test_a_cluster_that_loses_a_worker_gives_the_tables_of_a_local_run(photos, out, tables):
    for copy in range(20):
        shutil.copy(photos / "b.jpg", photos / f"copy{copy}.jpg")
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        address = cluster.scheduler_address
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1"]
        start += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(start) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            run(photos, out, cluster=address, progress=lambda s: s.done == 3 and workers[0].kill())
            assert [worker.poll() is None for worker in workers] == [False, True]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert tables(out) == tables(run(photos, out.with_name("local")).folder)


def test_an_item_that_kills_its_worker_fails_no_other():
    def work(item):
        time.sleep(0.2 if item == "deadly" else 0.6)
        return os._exit(1) if item == "deadly" else item

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        # Or else a busy machine's slow restart makes the cluster give its worker up.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        LocalCluster(n_workers=1, threads_per_worker=2, **LOOPBACK) as cluster,
        cluster_pool(cluster.scheduler_address) as pool,
    ):
        before, deadly, after = pool.in_order(work, ["before", "deadly", "after"])
        assert (before.result(), after.result()) == ("before", "after")
        assert isinstance(deadly.exception(), KilledWorker)
