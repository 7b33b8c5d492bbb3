"""A replica's upload beside a one-way copy of the same changes, between the same engines."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from .databases import Database, Postgresql, Sqlite
from .processes import BenchError, Program, run
from .races import Entrant, race
from .rig import Cost

ROWS = 200_000
CHANGES = 100_000
TABLE = "CREATE TABLE item (id int PRIMARY KEY, count int, price int, name varchar(60));"
WRITERS: dict[str, Callable[[Path], Database]] = {
    "SQLite": Sqlite,
    "PostgreSQL": partial(Postgresql, wal_level="logical"),
}


def fill(rows: int) -> str:
    numbers = f"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})"
    return f"{numbers} INSERT INTO item SELECT i, 0, i % 1000, 'the item number ' || i FROM n;"


def changes(rows: int, count: int) -> str:
    """In transactions of ten: five updates, three inserts and two deletes, each of its own row."""
    script = []
    for number in range(count):
        old = number * 7919 % rows + 1
        if number % 10 < 5:
            script.append(f"UPDATE item SET count = count + 1 WHERE id = {old};")
        elif number % 10 < 8:
            script.append(f"INSERT INTO item VALUES ({rows + number}, 1, 1, 'a new {number}');")
        else:
            script.append(f"DELETE FROM item WHERE id = {old};")
        if number % 10 == 9:
            script.append("COMMIT; BEGIN;")
    return "BEGIN;\n" + "\n".join(script) + "\nCOMMIT;"


class Pair:
    """A database that is written, and a PostgreSQL one that is to get its captured changes."""

    def __init__(self, folder: Path, writer: str, as_replica: bool) -> None:
        self._folder = folder / f"uploads-{writer.lower()}-{'replica' if as_replica else 'copy'}"
        self._writer = WRITERS[writer](self._folder / "writer")
        self._hub = Postgresql(self._folder / "hub", wal_level="logical")
        self._as_replica = as_replica
        ends = [self._hub, self._writer] if as_replica else [self._writer, self._hub]
        self._source, self._target = ends

    def _capture(self, database: Database, *words: str) -> None:
        run(["synchpoint-capture", *words, "--source", database.url])

    def _apply(self, *words: str) -> list[str]:
        return ["synchpoint-apply", *words, "--target", self._target.url]

    def _subscribe(self) -> None:
        images, kind = (["--before-images"], "replica") if self._as_replica else ([], "copy")
        self._capture(self._source, "register", "item", *images)
        run(self._apply("subscribe", "--source", self._source.url, "--set=b", "item", "--as", kind))
        self._capture(self._source, "run", "--once")
        run(self._apply("run", "--once"))

    def prepare(self, shrink: int) -> "Pair":
        if (self._folder / "prepared").exists():
            return self
        print(f"preparing {self._folder.name}", file=sys.stderr)
        self._folder.mkdir()
        with ExitStack() as cleanup:
            for database in (self._writer, self._hub):
                cleanup.callback(database.remove)
                database.create()
            self._source.execute(TABLE + fill(ROWS // shrink))
            self._subscribe()
            self._writer.execute(changes(ROWS // shrink, CHANGES // shrink))
            self._capture(self._writer, "run", "--once")
            for database in (self._writer, self._hub):
                database.tidy()
                database.save()
        (self._folder / "prepared").touch()
        return self

    def drain(self) -> Cost:
        both = (self._writer, self._hub)
        with ExitStack() as cleanup:
            for database in both:
                cleanup.callback(database.remove)
                database.restore()
            os.sync()
            for database in both:
                database.start()
                database.ask("SELECT 1")
            cpu_before = sum(database.cpu_seconds() for database in both)
            started = time.monotonic()
            apply = Program(self._apply("run", "--once"), self._folder)
            apply.wait()
            seconds = time.monotonic() - started
            server_cpu = sum(database.cpu_seconds() for database in both) - cpu_before
            if self._hub.digest(["item"]) != self._writer.digest(["item"]):
                raise BenchError(f"the tables of {self._folder.name} differ")
        return Cost(seconds, server_cpu, apply.cpu_seconds, apply.peak_megabytes)


def race_uploads(folder: Path, runs: int, shrink: int) -> None:
    for writer in WRITERS:
        race(
            f"{CHANGES // shrink:,} changes from {writer}",
            runs,
            Entrant("to a one-way copy", Pair(folder, writer, False).prepare(shrink).drain),
            Entrant("uploaded to its master", Pair(folder, writer, True).prepare(shrink).drain),
        )
