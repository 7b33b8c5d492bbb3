"""The case that moves an application to another database while it writes."""

import signal
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from .databases import Postgresql
from .processes import BenchError, run
from .replicators import Daemons
from .small_changes import mirrored
from .workloads import PGBENCH_TABLES, pgbench_command

SCALE = 10
TRANSACTIONS_A_SECOND = 500

# It is given the means to stop the application, and returns once that can start again.
Method = Callable[[Daemons, Callable[[], None]], None]


def by_hand(daemons: Daemons, stop_writes: Callable[[], None]) -> None:
    stop_writes()
    daemons.command("run", "--once", "--catch-up")
    for verb in ("validate", "finish", "unsubscribe"):
        daemons.command(verb, "--set", "bench")


def by_cutover(*flags: str) -> Method:
    def method(daemons: Daemons, stop_writes: Callable[[], None]) -> None:
        command = ["synchpoint-apply", "cutover", "--set", "bench", *flags]
        with subprocess.Popen(
            [*command, "--target", daemons.targets[0].url],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as cutover:
            said = ""
            for line in cutover.stdout or []:
                said += line
                if "Stop the application" in line:
                    stop_writes()
        if cutover.returncode != 0:
            raise BenchError(f"cutover failed: {said}")

    return method


def outage(folder: Path, shrink: int, method: Method) -> float:
    def create(source: Postgresql) -> None:
        scale = f"--scale={max(SCALE // shrink, 1)}"
        run(["pgbench", "--initialize", "--quiet", scale, source.url])

    source = Postgresql(folder / "cutover-source", wal_level="logical")
    fill = partial(create, source)
    with mirrored(source, folder, fill, PGBENCH_TABLES, wal_level="logical") as daemons:
        command = pgbench_command(source, f"--rate={TRANSACTIONS_A_SECOND}", "--time=900")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as application:
            stopped = 0.0

            def stop_writes() -> None:
                nonlocal stopped
                time.sleep(2)
                application.send_signal(signal.SIGINT)
                stopped = time.monotonic()

            try:
                method(daemons, stop_writes)
            finally:
                application.kill()
        seconds = time.monotonic() - stopped
        if not daemons.targets[0].equals(source, PGBENCH_TABLES):
            raise BenchError("the new database differs from the old")
        return seconds


def race_cutover(folder: Path, runs: int, shrink: int) -> None:
    methods = {
        "by hand": by_hand,
        "cutover": by_cutover(),
        "cutover --way-back": by_cutover("--way-back"),
    }
    seconds = {
        name: median(outage(folder, shrink, method) for _ in range(runs))
        for name, method in methods.items()
    }
    print(f"\n{'The outage of a cut-over':<42} speed  seconds")
    for name, taken in seconds.items():
        print(f"  {name:<40} {seconds['by hand'] / taken:5.2f} {taken:8.2f}")
