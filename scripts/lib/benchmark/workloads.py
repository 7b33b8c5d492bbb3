"""The source's tables, and what is written to them while the replicators are away."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .databases import Server
from .processes import Command, run

PGBENCH_TABLES = [f"pgbench_{name}" for name in ("accounts", "branches", "history", "tellers")]


@dataclass(frozen=True)
class Kind:
    """How a workload's first table is subscribed, and the queries that must then agree."""

    flags: list[str]
    at_source: str
    at_target: str


@dataclass(frozen=True)
class Workload:
    name: str
    tables: list[str]
    create: Callable[[Server], object]
    write: Callable[[Server], object]
    kind: Kind | None = None


def pgbench_command(source: Server, *options: str) -> Command:
    return ["pgbench", "--no-vacuum", "--protocol=prepared", *options, source.url]


def in_transactions(count: int, statements: str) -> str:
    """A script that commits `statements` for each n from 0 on."""
    return (
        "SET synchronous_commit = off; DO $$ BEGIN "
        f"FOR n IN 0 .. {count - 1} LOOP {statements}; COMMIT; END LOOP; END $$;"
    )


class Workloads:
    def __init__(self, shrink: int) -> None:
        self._scale = max(10 // shrink, 1)
        self._accounts = self._scale * 100_000
        self._transactions = 100_000 // shrink
        self._million = 1_000_000 // shrink

    def _create_pgbench(self, source: Server, times: int = 1) -> None:
        run(["pgbench", "--initialize", "--quiet", f"--scale={self._scale * times}", source.url])

    def _on_accounts(self, name: str, script: str) -> Workload:
        return Workload(name, PGBENCH_TABLES[:1], self._create_pgbench, lambda s: s.execute(script))

    def pgbench(self, times: int = 1) -> Workload:
        def write(source: Server) -> None:
            each = f"--transactions={self._transactions * times // 4}"
            command = pgbench_command(source, "--client=4", "--jobs=2", each)
            run(["env", "PGOPTIONS=-c synchronous_commit=off", *command])

        return Workload(f"pgbench-{times}", PGBENCH_TABLES, self._create_pgbench, write)

    def sysbench(self) -> Workload:
        tables = [f"sbtest{number}" for number in range(1, 5)]

        def command(source: Server, *words: str) -> Command:
            place = ["--mysql-host=127.0.0.1", f"--mysql-port={source.port}", "--mysql-db=bench"]
            size = [f"--tables={len(tables)}", f"--table-size={self._million // len(tables)}"]
            return ["sysbench", "oltp_write_only", "--mysql-user=root", *place, *size, *words]

        def write(source: Server) -> None:
            # Only until the server's next start, which comes before any run.
            source.execute("SET GLOBAL sync_binlog = 0, GLOBAL innodb_flush_log_at_trx_commit = 2;")
            amount = [f"--events={self._transactions}", "--time=0"]
            run(command(source, "--threads=4", "--rand-seed=1", *amount, "run"))

        return Workload("sysbench", tables, lambda s: run(command(s, "prepare")), write)

    def no_backlog(self) -> Workload:
        return Workload("no-backlog", PGBENCH_TABLES, self._create_pgbench, lambda _: None)

    def first_copy(self) -> Workload:
        return self._on_accounts("first-copy", "")

    def unloaded(self) -> Workload:
        return self._on_accounts("unloaded", "")

    def loaded(self, times: int) -> Workload:
        create = partial(self._create_pgbench, times=times)
        return Workload(f"loaded-{times}", PGBENCH_TABLES[:1], create, lambda _: None)

    def inserts(self) -> Workload:
        insert = (
            f"INSERT INTO pgbench_accounts SELECT {self._accounts} + 4 * n + k, 1, n, md5(n::text) "
            "FROM generate_series(1, 4) k"
        )
        return self._on_accounts("inserts", in_transactions(self._transactions, insert))

    def updates(self) -> Workload:
        # A step that is prime to the number of rows meets none of them twice.
        update = (
            "FOR k IN 0 .. 3 LOOP UPDATE pgbench_accounts SET abalance = n + 1 "
            f"WHERE aid = (4::bigint * n + k) * 618031 % {self._accounts} + 1; END LOOP"
        )
        return self._on_accounts("updates", in_transactions(self._transactions, update))

    def transaction(self) -> Workload:
        return self._on_accounts(
            "transaction",
            f"INSERT INTO pgbench_accounts SELECT {self._accounts} + n, 1, n, md5(n::text) "
            f"FROM generate_series(1, {self._million}) n;",
        )

    def ten_busy(self, count: int) -> Workload:
        """Ten of `count` tables get an insert and an update in turn, two tables at a time."""
        tables = [f"t{number}" for number in range(count)]
        definitions = "".join(
            f"CREATE TABLE {table} (id int PRIMARY KEY, amount int, note varchar(40));\n"
            for table in tables
        )
        turns = "; COMMIT; ".join(
            "; ".join(
                f"INSERT INTO {table} VALUES (n, 0, md5(n::text)); "
                f"UPDATE {table} SET amount = n WHERE id = n / 2"
                for table in tables[first:first + 2]
            )
            for first in range(0, 10, 2)
        )
        script = in_transactions(self._transactions // 5, turns)
        return Workload(
            f"tables-{count}", tables, lambda s: s.execute(definitions), lambda s: s.execute(script)
        )
