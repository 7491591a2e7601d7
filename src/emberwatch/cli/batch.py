"""Does one job for each of many inputs: on all cores, in the order given, past any bad one."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import typer

from emberwatch.cli.shared import cause, complain
from emberwatch.errors import EmberwatchError

Input = TypeVar("Input")
Outcome = Iterable[str | EmberwatchError]  # Lines to print, and then perhaps what went wrong.

_job: Callable[..., Outcome]  # A worker's, so that the bundle travels to it only once.


def print_each(job: Callable[[Input], Iterable[str]], inputs: Sequence[Input]) -> None:
    failed = False
    for outcome in _outcomes(partial(_attempt, job), inputs):
        for line in outcome:
            if isinstance(line, str):
                typer.echo(line)
            else:
                complain(str(line))
                failed = True
    if failed:
        raise typer.Exit(1)


def _attempt(job: Callable[[Input], Iterable[str]], given: Input) -> Outcome:
    try:
        yield from job(given)
    except (EmberwatchError, OSError) as error:
        yield EmberwatchError(cause(error))


def _outcomes(job: Callable[[Input], Outcome], inputs: Sequence[Input]) -> Iterator[Outcome]:
    linux = sys.platform == "linux"
    workers = min(len(inputs), len(os.sched_getaffinity(0)) if linux else os.cpu_count() or 1)
    if workers < 2:
        yield from map(job, inputs)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked worker has nothing left to import.
    pool = ProcessPoolExecutor(workers, get_context("fork" if linux else None), _start, (job,))
    try:
        # Many small pictures cost less in batches; a few long recordings still go one by one.
        yield from pool.map(_work, inputs, chunksize=1 + len(inputs) // (50 * workers))
    except BrokenProcessPool as error:
        raise EmberwatchError("a worker was killed; the remaining inputs were not done") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Callable[..., Outcome]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback.


def _work(given: object) -> Outcome:
    return list(_job(given))
