"""The cases in which a small change is made to a large table."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from .databases import Mariadb, Postgresql, Server
from .processes import BenchError
from .replicators import Daemons

ROWS = 1_000_000
CHILDREN_EACH = 10
CASCADES_A_SECOND = 100
SECONDS = 20
PARTITIONS = 100
PATIENCE_SECONDS = 120


@contextmanager
def mirrored(
    source: Server, folder: Path, fill: Callable[[], object], tables: list[str], **settings: str
) -> Iterator[Daemons]:
    """Running daemons, and a PostgreSQL target that has caught up."""
    target = Postgresql(folder / "small-changes-target", **settings)
    with ExitStack() as stack:
        for server in (source, target):
            stack.callback(server.remove)
            server.create()
        fill()
        daemons = Daemons(source, [target])
        stack.callback(daemons.stop)
        daemons.define(tables)
        daemons.copy()
        daemons.start()
        daemons.command("run", "--once", "--catch-up")
        yield daemons


def require_same(daemons: Daemons, query: str) -> None:
    if daemons.source.ask(query) != daemons.targets[0].ask(query):
        raise BenchError(f"the target answers otherwise: {query}")


def lags(daemons: Daemons, parents: range, statements: str) -> list[float]:
    """Deletes the parents at a steady rate, and times each until the target has lost it."""
    began = time.monotonic()
    sent: list[float] = []
    found: list[float] = []
    while len(found) < len(parents):
        now = time.monotonic()
        if now > began + SECONDS + PATIENCE_SECONDS:
            raise BenchError("the deletes have not arrived")
        while len(sent) < min(len(parents), (now - began) * CASCADES_A_SECOND):
            daemons.source.ask(statements.format(parent=parents[len(sent)]) + "; SELECT 1")
            sent.append(time.monotonic())
        gone = int(daemons.targets[0].ask("SELECT min(id) FROM parent")) - parents.start
        found += [time.monotonic() - at for at in sent[len(found):gone]]
        time.sleep(0.005)
    return found


def race_cascades(folder: Path, shrink: int) -> None:
    parents = ROWS // CHILDREN_EACH // shrink
    count = max(SECONDS * CASCADES_A_SECOND // shrink, 4)
    script = f"""
        CREATE TABLE parent (id int PRIMARY KEY);
        CREATE TABLE child (id int PRIMARY KEY, parent int, filler char(40),
            FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE);
        INSERT INTO parent SELECT seq FROM seq_1_to_{parents};
        INSERT INTO child SELECT seq, 1 + seq % {parents}, sha1(seq)
        FROM seq_1_to_{parents * CHILDREN_EACH};
    """
    cascade = "DELETE FROM parent WHERE id = {parent}"
    by_hand = f"BEGIN; DELETE FROM child WHERE parent = {{parent}}; {cascade}; COMMIT"
    source = Mariadb(folder / "small-changes-source", binlog=True)
    with mirrored(source, folder, lambda: source.execute(script), ["parent", "child"]) as daemons:
        results = {
            "the first cascade, which indexes": lags(daemons, range(1, 2), cascade),
            "cascades": lags(daemons, range(2, count + 2), cascade),
            "children deleted by hand": lags(daemons, range(count + 2, 2 * count), by_hand),
        }
        require_same(daemons, "SELECT sum(id) FROM child")
    print(f"\n{f'Lag at {CASCADES_A_SECOND} deletes a second, in ms':<42} median  longest")
    for name, seconds in results.items():
        print(f"  {name:<40} {median(seconds) * 1000:6.0f} {max(seconds) * 1000:8.0f}")


def race_partitions(folder: Path, shrink: int) -> None:
    size = ROWS // PARTITIONS // shrink
    script = "CREATE TABLE sale (id int PRIMARY KEY, filler text) PARTITION BY RANGE (id);"
    for part in range(PARTITIONS):
        bounds = f"FOR VALUES FROM ({part * size}) TO ({(part + 1) * size})"
        script += f"CREATE TABLE sale_{part} PARTITION OF sale {bounds};"
    script += f"""INSERT INTO sale SELECT id, md5(id::text)
        FROM generate_series(0, {size * PARTITIONS - 1}) id;"""
    steps = {
        "no change": "SELECT 1",
        "one dropped": "DROP TABLE sale_0",
        "one truncated": "TRUNCATE sale_1",
        "one detached": "ALTER TABLE sale DETACH PARTITION sale_2",
        "that one attached": "ALTER TABLE sale ATTACH PARTITION sale_2 "
        f"FOR VALUES FROM ({2 * size}) TO ({3 * size})",
    }
    source = Postgresql(folder / "small-changes-source", wal_level="logical")
    with mirrored(source, folder, lambda: source.execute(script), ["sale"]) as daemons:

        def seconds_to_catch_up(*first: str) -> float:
            began = time.monotonic()
            if first:
                daemons.command(*first)
            daemons.command("run", "--once", "--catch-up")
            return time.monotonic() - began

        whole = seconds_to_catch_up("refresh", "--set", "bench", "--mode", "differential")
        print(f"\n{f'Catching up with {PARTITIONS} partitions':<42} speed  seconds")
        print(f"  {'the whole table compared':<40} {1:5.2f} {whole:8.2f}")
        for name, statement in steps.items():
            source.execute(statement)
            seconds = seconds_to_catch_up()
            require_same(daemons, "SELECT sum(id) FROM sale")
            print(f"  {name:<40} {whole / seconds:5.2f} {seconds:8.2f}")
