"""A source, its targets and a backlog, prepared once so that every run starts alike."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .databases import Database, Mariadb, Postgresql, Server, Sqlite
from .processes import BenchError, wait_until
from .replicators import BuiltIn, Daemons, Replica, Replicator
from .workloads import Workload

ENGINES: dict[str, Callable[[Path], Database]] = {
    "postgresql": Postgresql,
    "mariadb": Mariadb,
    "sqlite": Sqlite,
}


@dataclass(frozen=True)
class Family:
    """An engine as the source, as the usual target, and with its own replication."""

    source: Callable[[Path], Server]
    target: Callable[[Path], Database]
    built_in: type[Replicator]


POSTGRESQL = Family(partial(Postgresql, wal_level="logical"), Postgresql, BuiltIn)
MARIADB = Family(partial(Mariadb, binlog=True), Mariadb, Replica)


@dataclass(frozen=True)
class Cost:
    seconds: float
    server_cpu: float
    program_cpu: float
    peak_megabytes: float  # of the largest program


class Rig:
    """Targets named peer... belong to the built-in replication, and the others to Synchpoint."""

    def __init__(
        self, folder: Path, workload: Workload, targets: list[str], family: Family = POSTGRESQL
    ) -> None:
        self._folder = folder / workload.name
        self._workload = workload
        self._tables = [*workload.tables, "marker"]
        self.source = family.source(self._folder / "source")
        self._built_in = family.built_in
        self._targets = {t: ENGINES.get(t, family.target)(self._folder / t) for t in targets}
        self._prepared = self._folder / "prepared"

    def prepare(self, copied: bool = True) -> "Rig":
        if self._prepared.exists():
            return self
        print(f"preparing {self._workload.name}", file=sys.stderr)
        self._folder.mkdir()
        with ExitStack() as cleanup:
            for database in [self.source, *self._targets.values()]:
                cleanup.callback(database.remove)
                database.create()
            self._workload.create(self.source)
            self.source.execute("CREATE TABLE marker (id int PRIMARY KEY, mark int);")
            self.source.execute("INSERT INTO marker VALUES (1, 0);")
            self._subscribe(copied)
            self._workload.write(self.source)
            self.mark()
            self.source.tidy()
            for database in [*self._targets.values(), self.source]:
                database.save()
        self._prepared.touch()
        return self

    def _subscribe(self, copied: bool) -> None:
        peers = [target for name, target in self._targets.items() if name.startswith("peer")]
        ours = [target for target in self._targets.values() if target not in peers]
        daemons = Daemons(self.source, ours)
        if self._workload.kind:
            daemons.subscribe(self._tables[:1], *self._workload.kind.flags)
        replicators: list[Replicator] = [daemons]
        if peers:
            replicators.append(self._built_in(self.source, peers))
        for replicator in replicators:
            replicator.define(self._tables)
        for replicator in replicators if copied else []:
            replicator.copy()
            running = type(replicator)(self.source, replicator.targets)
            try:
                running.start()
                self.catch_up(running)
            finally:
                running.stop()
        for target in self._targets.values():
            target.tidy()

    def mark(self) -> int:
        """Commits a change that follows all others, and returns its number."""
        return int(self.source.ask("UPDATE marker SET mark = mark + 1; SELECT mark FROM marker"))

    def catch_up(self, replicator: Replicator, mark: int | None = None) -> None:
        wanted = str(self.mark() if mark is None else mark)

        def arrived() -> bool:
            replicator.require_running()
            return all(t.ask("SELECT mark FROM marker") == wanted for t in replicator.targets)

        wait_until(arrived, "the targets to catch up")

    @contextmanager
    def restored(self, kind: type[Replicator], targets: list[str]) -> Iterator[Replicator]:
        """The source and these targets as they were saved, running, with their replicator."""
        replicator = kind(self.source, [self._targets[name] for name in targets])
        with ExitStack() as cleanup:
            for database in [self.source, *replicator.targets]:
                cleanup.callback(database.remove)
                database.restore()
            os.sync()
            for database in [self.source, *replicator.targets]:
                database.start()
                database.ask("SELECT 1")
            cleanup.callback(replicator.stop)
            yield replicator

    def _equals_source(self, target: Database) -> bool:
        kind = self._workload.kind
        if not kind:
            return target.equals(self.source, self._tables)
        return target.digest_of(kind.at_target) == self.source.digest_of(kind.at_source)

    def require_equal(self, replicator: Replicator) -> None:
        for target in replicator.targets:
            if not self._equals_source(target):
                raise BenchError(f"{target.folder.name} differs from the source")

    def drain(self, kind: type[Replicator], targets: list[str]) -> Cost:
        with self.restored(kind, targets) as replicator:
            last_mark = int(self.source.ask("SELECT mark FROM marker"))

            def work() -> None:
                replicator.start()
                self.catch_up(replicator, last_mark)

            return self.measure(replicator, work)

    def first_copy(self, kind: type[Replicator], targets: list[str]) -> Cost:
        with self.restored(kind, targets) as replicator:
            return self.measure(replicator, replicator.copy)

    def measure(self, replicator: Replicator, work: Callable[[], None]) -> Cost:
        servers = [self.source, *replicator.targets]
        cpu_before = sum(server.cpu_seconds() for server in servers)
        started = time.monotonic()
        work()
        seconds = time.monotonic() - started
        server_cpu = sum(server.cpu_seconds() for server in servers) - cpu_before
        replicator.stop()
        self.require_equal(replicator)
        return Cost(
            seconds,
            server_cpu,
            sum(program.cpu_seconds for program in replicator.programs),
            max((program.peak_megabytes for program in replicator.programs), default=0),
        )
