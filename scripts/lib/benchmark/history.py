"""One key's life in a long history, beside the same look-up by the engine's own client."""

import json
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from .clickhouse import Clickhouse, install_clickhouse
from .databases import Database, Mariadb, Postgresql, Sqlite
from .processes import BenchError, run
from .races import Entrant, race
from .replicators import Daemons
from .rig import Cost

ROWS = 10_000_000
UPDATES = 100
ENGINES: dict[str, Callable[[Path], Database]] = {
    "PostgreSQL": Postgresql,
    "MariaDB": Mariadb,
    "SQLite": Sqlite,
    "ClickHouse": Clickhouse,
}


def timed(count_events: Callable[[Database, int], int], target: Database, key: int) -> Cost:
    started = time.monotonic()
    if count_events(target, key) != UPDATES + 1:
        raise BenchError("the key's life is not whole")
    return Cost(time.monotonic() - started, 0, 0, 0)


def by_client(target: Database, key: int) -> int:
    rows = target.execute(f"SELECT * FROM orders WHERE id = {key};")
    return len(rows.splitlines())


def by_history(target: Database, key: int) -> int:
    words = ["--set", "bench", "orders", "--key", f"id={key}", "--format", "json"]
    answer = run(["synchpoint-apply", "history", "--target", target.url, *words])
    return len(json.loads(answer)["events"])


def race_history(folder: Path, runs: int, shrink: int) -> None:
    install_clickhouse()
    rows = ROWS // shrink
    source = Postgresql(folder / "history-source", wal_level="logical")
    with ExitStack() as stack:
        stack.callback(source.remove)
        source.create()
        source.execute(
            "CREATE TABLE orders AS SELECT n AS id, n % 1000 AS total, 'open' AS state "
            f"FROM generate_series(1, {rows}) n; ALTER TABLE orders ADD PRIMARY KEY (id);"
        )
        for number, (name, engine) in enumerate(ENGINES.items()):
            key = rows // 2 + number
            target = engine(folder / "history-target")
            stack.callback(target.remove)
            target.create()
            daemons = Daemons(source, [target])
            stack.callback(daemons.stop)
            daemons.subscribe(["orders"], "--as", "ccd", "--complete")
            daemons.define(["orders"])
            daemons.copy()
            source.execute(f"UPDATE orders SET total = total + 1 WHERE id = {key};" * UPDATES)
            daemons.start()
            daemons.command("run", "--once", "--catch-up")
            daemons.stop()
            race(
                f"A key's life at {name}",
                runs,
                Entrant("its client, by the key", partial(timed, by_client, target, key)),
                Entrant("history --key", partial(timed, by_history, target, key)),
            )
            daemons.command("unsubscribe", "--set", "bench")
            target.remove()
