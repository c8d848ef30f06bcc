"""Worker processes, each replaced when it dies.

Every task may be run twice, so a worker needs no orderly end: it is simply stopped, and the sweep
puts its task back in the queue.
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import secrets
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

import django
from django.db import DatabaseError, close_old_connections

log = logging.getLogger(__name__)

BEAT_S = 3.0
_MOST_BY_DEFAULT = 4
_POLL_S = {"photos": 0.2, "exports": 0.5, "slow": 1.0}
_VIDEO_FORMATS = "protocol_whitelist;file|format_whitelist;mov,matroska,avi,mpegts"


class Supervisor:
    """`workers` for photos, and one each for exports and slow work, which hold up no photo."""

    def __init__(self, workers: int | None) -> None:
        from seedscope.batch.executors import cores  # Not for idle workers to load.

        if workers is None:
            workers = min(max(1, cores() // 2), _MOST_BY_DEFAULT)
        self._queues = ["photos"] * workers + ["exports", "slow"] if workers else []
        self._threads = max(1, cores() // max(workers, 1))
        self._running: dict[str, tuple[Any, str]] = {}
        self._stopping = threading.Event()
        self._monitor = threading.Thread(target=self._replace_dead_workers)

    def __enter__(self) -> Supervisor:
        for queue in self._queues:
            self._start(queue)
        self._monitor.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._monitor.join()
        for name, (process, _) in self._running.items():
            process.kill()
            process.join()
            _delete_heartbeat(name)

    def wait(self) -> None:
        while not self._stopping.wait(1):  # Windows delivers Ctrl-C only between waits.
            pass

    def _start(self, queue: str) -> None:
        name = f"{queue}-{secrets.token_hex(8)}"
        spawn = multiprocessing.get_context("spawn")
        process = spawn.Process(target=_work, args=[name, queue, self._threads])
        process.start()
        self._running[name] = process, queue

    def _replace_dead_workers(self) -> None:
        while not self._stopping.wait(1):
            for name, (process, queue) in list(self._running.items()):
                if not process.is_alive():
                    log.warning("Worker %s ended (%s). Starting another.", name, process.exitcode)
                    del self._running[name]
                    _delete_heartbeat(name)
                    self._start(queue)


def _work(name: str, queue: str, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    # An uploaded "video" may be a playlist, which would have FFmpeg open other files and hosts.
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = _VIDEO_FORMATS
    django.setup()
    from django.conf import settings
    from django_tasks_db.management.commands.db_worker import Worker

    from seedscope.web.server import sweep

    settings.THREADS = threads
    sweep.beat(name)
    threading.Thread(target=_beat_while_parent_lives, args=[name], daemon=True).start()
    if queue == "photos":
        from seedscope.web.photos.analysis import warm_up

        warm_up()
    Worker(
        queue_names=[queue],
        excluded_queue_names=[],
        interval=_POLL_S[queue],
        batch=False,
        backend_name="default",
        startup_delay=False,
        max_tasks=None,
        worker_id=name,
    ).run()


def _beat_while_parent_lives(name: str) -> None:
    from seedscope.web.server import sweep

    parent: Any = multiprocessing.parent_process()
    while not wait([parent.sentinel], BEAT_S):
        with suppress(DatabaseError):
            close_old_connections()
            sweep.beat(name)
            sweep.sweep()
    _delete_heartbeat(name)
    os._exit(1)


def _delete_heartbeat(name: str) -> None:
    """Let the sweep requeue the worker's task now. If this fails, the heartbeat expires."""
    from seedscope.web.models import Heartbeat

    with suppress(DatabaseError):
        close_old_connections()
        Heartbeat.objects.filter(worker=name).delete()
