"""Clocks, and tables in Markdown."""

import contextlib
import subprocess
import sys
import time

import psutil

SEEDSCOPE = [sys.executable, "-m", "seedscope"]


def seconds(work, repeats=1):
    """The shortest wall time, which is the one least disturbed by other programs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command_seconds(*arguments, repeats=1):
    command = [*SEEDSCOPE, *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def command_seconds_and_mb(*arguments):
    """With the peak resident memory of the command and its workers together, read every 20 ms."""
    start, peak, family, listed = time.perf_counter(), 0, [], 0.0
    with psutil.Popen([*SEEDSCOPE, *map(str, arguments), "--quiet"]) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                if time.perf_counter() > listed + 0.5:
                    listed, family = time.perf_counter(), [process, *process.children()]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return time.perf_counter() - start, peak / 1e6


def heading(title, *columns):
    print(f"\n{title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
