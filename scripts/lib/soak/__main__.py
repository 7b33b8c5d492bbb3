"""The command line of scripts/soak."""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import count, cycle
from pathlib import Path

from .databases import SCRIPTS
from .journal import Journal
from .round import ACTIONS, play_round

SOURCES = ["postgresql", "mariadb", "mysql", "sqlite"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/soak", add_help=False, allow_abbrev=False)
    parser.add_argument("sources", nargs="*", metavar="SOURCE")
    parser.add_argument("--kills", type=int, default=0)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--without", type=lambda names: set(names.split(",")), default=set())
    parser.add_argument("--distribution", action="store_true")
    options = parser.parse_intermixed_args()
    for unknown in set(options.sources) - set(SOURCES):
        parser.error(f"there is no source {unknown}; choose from {', '.join(SOURCES)}")
    for unknown in options.without - set(ACTIONS):
        parser.error(f"there is no action {unknown}; choose from {', '.join(ACTIONS)}")
    options.sources = options.sources or SOURCES
    return options


def kills(counts: Counter[str]) -> int:
    return counts["programs killed"] + counts["commands killed"] + counts["crash_server"]


def report(counts: Counter[str]) -> None:
    print(f"\n{kills(counts)} kills, and every table is right.")
    for name, number in sorted(counts.items()):
        print(f"{number:10}  {name}")
    if unused := [action for action in ACTIONS if action not in counts]:
        print("Never done:", ", ".join(unused))


def soak(options: argparse.Namespace, folder: Path) -> bool:
    """Whether all rounds held. One that did not leaves its files."""
    totals: Counter[str] = Counter()
    for seed, source in zip(count(options.seed), cycle(options.sources)):
        if seed - options.seed >= len(options.sources) and kills(totals) >= options.kills:
            break
        files = folder / f"{source}-{seed}"
        files.mkdir()
        with Journal(files / "journal") as journal:
            play_round(source, seed, options, files, journal)
        verdict = "FAILED" if journal.faults else "held"
        print(f"{source} --seed {seed}: {verdict}, {kills(journal.counts)} kills", flush=True)
        if journal.faults:
            print(*journal.faults[:10], f"Logs and databases are in {files}", sep="\n  ")
            return False
        totals += journal.counts
        shutil.rmtree(files)
    report(totals)
    return True


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if "mysql" in options.sources:
        subprocess.run([SCRIPTS / "setup", "--mysql"], check=True)
    folder = Path(tempfile.mkdtemp(prefix="synchpoint-soak."))
    folder.chmod(0o711)
    os.environ["PREPARED"] = str(folder / "prepared")
    try:
        if not soak(options, folder):
            return 1
    except KeyboardInterrupt:
        shutil.rmtree(folder)
        return 130
    shutil.rmtree(folder)
    return 0


sys.exit(main())
