"""Times every command and the Python API on Linux, and renews their rows in docs/speed.md."""

import argparse
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from benchmarks import pages
from benchmarks.speed import jobs
from emberwatch.errors import EmberwatchError

HEAD = ["Job", "Input", "Cores", "Wall, s", "CPU, s", "Peak MB", "Result"]
JOBS = {job.__name__.strip("_").replace("_", "-"): job for job in (*jobs.USUAL, *jobs.SLOW)}


def rows_of(name):
    """Each job has its own folder, and so its own empty cache of scores."""
    with tempfile.TemporaryDirectory() as folder:
        for text, cost, result in JOBS[name](Path(folder)):
            figures = f"{cost.wall_s:.2f}", f"{cost.cpu_s:.2f}", f"{cost.peak_mb:,.0f}"
            row = [f"`{name}`", text, str(cost.cores), *figures, result]
            print(*row, sep=" | ", flush=True)
            yield row


def publish(name, rows):
    lines = pages.read_part("speed.md", "speed").splitlines()
    known = [line[2:-2].split(" | ") for line in lines if line.startswith("| `")]
    merged = [row for row in known if row[0] != f"`{name}`"] + rows
    table = pages.table(HEAD, [row for job in JOBS for row in merged if row[0] == f"`{job}`"])
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = f"{model[1] if model else platform.machine()}, Python {platform.python_version()}"
    load = f"The load average was {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores."
    pages.write_part("speed.md", "speed", f"{table}\nMeasured on {machine}. {load}\n")


def main():
    usual = list(JOBS)[: len(jobs.USUAL)]
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument(
        "jobs",
        nargs="*",
        default=usual,
        help=f"by default {', '.join(usual)}; the slow ones are {', '.join([*JOBS][len(usual) :])}",
    )
    parser.add_argument("--all", action="store_true", help="the slow jobs too")
    parser.add_argument("--print-only", action="store_true", help="leave the page as it is")
    given, failed = parser.parse_args(), False
    if unknown := set(given.jobs) - set(JOBS):
        parser.error(f"no such job: {', '.join(unknown)}")
    # As in an installed copy, bytecode is cached; as in the command line, BLAS has one thread.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print(*HEAD, sep=" | ")
    for name in JOBS if given.all else given.jobs:
        try:
            rows = list(rows_of(name))
        except (EmberwatchError, ImportError, OSError) as error:
            print(f"{name} was not measured: {error}", file=sys.stderr)
            failed = True
        else:
            if not given.print_only:
                publish(name, rows)
    sys.exit(failed)


if __name__ == "__main__":
    main()
