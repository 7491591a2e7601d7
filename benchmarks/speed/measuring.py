"""What a command or a call costs. Each gets a new process, so that its peak memory is its own."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

EVERY_CORE = os.sched_getaffinity(0)
ONE_CORE = {min(EVERY_CORE)}


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    cores: int


def command(*arguments, cores=ONE_CORE, tries=1, **environment):
    """`emberwatch ARGUMENTS`, from start to exit: the quickest of `tries`."""
    return min(_apart(cores, _command, arguments, environment) for _ in range(tries))


def call(prepare, *arguments):
    """The function that `prepare(*arguments)` gives. Imports and set-up are not timed."""
    return _apart(ONE_CORE, _call, prepare, arguments)


def peak_mb(process="self"):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1024


def _apart(cores, measure, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn"), os.sched_setaffinity, (0, cores)) as pool:
        return Cost(*pool.submit(measure, *arguments).result(), len(cores))


def _command(arguments, environment):
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "emberwatch", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    ) as process:
        said = process.stderr.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise ChildProcessError(said.strip()[-500:])
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def _call(prepare, arguments):
    work = prepare(*arguments)
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall_s, time.process_time() - cpu_s, peak_mb()
