"""What the triggers on a SQLite source cost the application that writes it."""

import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from .databases import Sqlite
from .processes import BenchError, run
from .races import Entrant, race
from .rig import Cost
from .uploads import ROWS, TABLE, fill

# The application's syncing, its changes to a transaction, and its changes in all.
HABITS = {
    "SQLite, 1 change a synced commit": ("full", 1, 5000),
    "SQLite, 1 change a commit": ("normal", 1, 50_000),
    "SQLite, 10 changes a commit": ("normal", 10, 100_000),
    "SQLite, 1,000 changes a commit": ("normal", 1000, 100_000),
}


def change(application: sqlite3.Connection, number: int, rows: int) -> None:
    """Of ten, five are updates, three inserts and two deletes, each of its own row."""
    old = number * 7919 % rows + 1
    if number % 10 < 5:
        application.execute("UPDATE item SET count = count + 1 WHERE id = ?", [old])
    elif number % 10 < 8:
        application.execute("INSERT INTO item VALUES (?, 1, 1, 'a new one')", [rows + number])
    else:
        application.execute("DELETE FROM item WHERE id = ?", [old])


def replicate(source: Sqlite, target: Sqlite) -> None:
    run(["synchpoint-capture", "run", "--once", "--source", source.url])
    run(["synchpoint-apply", "run", "--once", "--target", target.url])


def time_writes(folder: Path, habit: str, shrink: int, is_registered: bool) -> Cost:
    syncing, per_commit, changes = HABITS[habit]
    source, target = Sqlite(folder / "triggers-source"), Sqlite(folder / "triggers-target")
    for database in (source, target):
        database.remove()
        database.create()
    source.execute(f"PRAGMA journal_mode = wal; {TABLE} {fill(ROWS // shrink)}")
    if is_registered:
        run(["synchpoint-capture", "register", "item", "--source", source.url])
        ends = ["--source", source.url, "--target", target.url]
        run(["synchpoint-apply", "subscribe", *ends, "--set", "bench", "item"])
        replicate(source, target)
    with closing(sqlite3.connect(source.folder / "bench.db")) as application:
        application.execute(f"PRAGMA synchronous = {syncing}")
        started = time.monotonic()
        for number in range(1, changes // shrink + 1):
            change(application, number, ROWS // shrink)
            if number % per_commit == 0:
                application.commit()
        application.commit()
        seconds = time.monotonic() - started
    if is_registered:
        replicate(source, target)
        if not target.equals(source, ["item"]):
            raise BenchError("the copy of the SQLite file differs")
    return Cost(seconds, 0, 0, 0)


def race_triggers(folder: Path, runs: int, shrink: int) -> None:
    for habit in HABITS:
        writes = partial(time_writes, folder, habit, shrink)
        race(
            habit,
            runs,
            Entrant("not registered", partial(writes, False)),
            Entrant("with our triggers", partial(writes, True)),
        )
