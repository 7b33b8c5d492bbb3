"""The command line of scripts/bench."""

import argparse
import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .chart import Chart
from .clickhouse import race_clickhouse
from .cutover import race_cutover
from .history import race_history
from .kinds import race_kinds
from .live import Live
from .processes import BenchError, run
from .races import Races
from .repairs import Repairs
from .small_changes import race_cascades, race_partitions
from .status import race_status
from .triggers import race_triggers
from .uploads import race_uploads


def all_cases(folder: Path, runs: int, shrink: int, chart: Chart) -> dict[str, Callable[[], None]]:
    races = Races(folder, runs, shrink, chart)
    live = Live(folder, runs, shrink)
    repairs = Repairs(folder, runs, shrink)
    return {
        "pgbench": races.pgbench,
        "inserts": races.inserts,
        "updates": races.updates,
        "transaction": races.transaction,
        "fan-out": races.fan_out,
        "first-copy": races.first_copy,
        "engines": races.engines,
        "clickhouse": partial(race_clickhouse, folder, runs, shrink),
        "history": partial(race_history, folder, runs, shrink),
        "sysbench": races.sysbench,
        "kinds": partial(race_kinds, folder, runs, shrink),
        "uploads": partial(race_uploads, folder, runs, shrink),
        "triggers": partial(race_triggers, folder, runs, shrink),
        "delay": live.delay,
        "long-backlog": races.long_backlog,
        "many-tables": races.many_tables,
        "source-cost": live.source_cost,
        "distribution": live.distribution,
        "source-log": live.source_log,
        "steady-state": live.steady_state,
        "validate": repairs.validate,
        "differential": repairs.differential,
        "long-table": repairs.long_table,
        "cascades": partial(race_cascades, folder, shrink),
        "partitions": partial(race_partitions, folder, shrink),
        "cutover": partial(race_cutover, folder, runs, shrink),
        "status": partial(race_status, folder, runs, shrink),
    }


def positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError("give a whole number from 1 on")
    return int(text)


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = f"{len(os.sched_getaffinity(0))} cores" + (f" ({model[1]})" if model else "")
    return f"{cores}, {gigabytes:.0f} GB; {run(['postgres', '--version']).strip()}"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench", add_help=False, allow_abbrev=False)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--runs", type=positive, default=3)
    parser.add_argument("--shrink", type=positive, default=1)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--chart", type=Path)
    options = parser.parse_intermixed_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    # Not /tmp, which is often memory, where fsync costs nothing.
    parent = os.getenv("TMPDIR", "/var/tmp")
    with tempfile.TemporaryDirectory(prefix="synchpoint-bench.", dir=parent) as new:
        os.chmod(new, 0o711)
        folder = (options.keep or Path(new)).resolve() / f"shrink-{options.shrink}"
        chart = Chart()
        cases = all_cases(folder, options.runs, options.shrink, chart)
        for unknown in set(options.cases) - set(cases):
            parser.error(f"there is no case {unknown}; choose from {', '.join(cases)}")
        folder.mkdir(parents=True, exist_ok=True)
        print(f"{describe_machine()}; the median of {options.runs}", flush=True)
        for name in options.cases or cases:
            cases[name]()
    if options.chart:
        chart.draw(options.chart)
    print("\nEvery target equalled its source after every run.")


try:
    main()
except BenchError as error:
    sys.exit(f"bench: {error}")
except KeyboardInterrupt:
    sys.exit(130)
