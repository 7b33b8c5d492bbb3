"""Random DDL at the source."""

import re
from contextlib import ExitStack, suppress
from itertools import count

from .actor import Actor, Impossible, Stage
from .databases import LOCK_SECONDS, Mariadb, ServerDatabase, SqlError
from .shop import Shop

TRIES = 4
REMOVES_ROWS = re.compile("TRUNCATE|DROP PARTITION")


class Migrations(Actor):
    WEIGHTS = {
        "add_column": 3, "add_filled_column": 1.5, "drop_column": 2.5, "rename_column": 2,
        "retype_column": 2, "add_index": 1, "truncate": 1, "rewrite": 1, "add_partition": 2,
        "drop_partition": 1, "truncate_partition": 0.5, "create_table": 1, "rename_table": 1,
    }
    MEAN_PAUSE = 2.5

    def __init__(self, stage: Stage, shop: Shop) -> None:
        super().__init__(stage, "migrations")
        self._shop = shop
        self._source = shop.source
        self._numbers = count(2)
        self._old_names: list[str] = []

    def step(self) -> None:
        try:
            self.act()
        except SqlError as error:
            self.journal.note(f"DDL failed: {error}")
        # A statement that met a crash may have been committed.
        with suppress(SqlError):
            self._shop.product_columns = self._source.columns("product")[1:]
            self._shop.side_tables = [t for t in self._source.tables() if t.startswith("side")]
            if isinstance(self._source, ServerDatabase):
                self._shop.days = self._source.days()

    def _run(self, *statements: str) -> None:
        if isinstance(self._source, Mariadb):
            for statement in statements:
                with ExitStack() as guards:
                    # After a crash, MariaDB may have removed such rows and not have logged it.
                    if self._source.engine == "mariadb" and REMOVES_ROWS.search(statement):
                        guards.enter_context(self._source.server.no_crash)
                    self._run_giving_way(statement)
        else:
            self._source.query(*statements)
        self.journal.note("; ".join(statements))

    def _run_giving_way(self, statement: str) -> None:
        """InnoDB does not see a deadlock among the clerks that goes through a waiting ALTER."""
        for _ in range(TRIES):
            try:
                self._source.query(f"SET lock_wait_timeout = {LOCK_SECONDS // TRIES}", statement)
                return
            except SqlError as error:
                if "Lock wait timeout" not in str(error):
                    raise
        self.journal.fault(f"a migration never got its lock: {statement}")
        raise Impossible

    def _server(self) -> ServerDatabase:
        if not isinstance(self._source, ServerDatabase):
            raise Impossible
        return self._source

    def _column(self) -> str:
        return self.random.choice(self._shop.product_columns)

    def _free_name(self) -> str:
        """At times one that another column had before."""
        free = [name for name in self._old_names if name not in self._shop.product_columns]
        return self.random.choice(free) if free and self.chance(0.3) else f"c{next(self._numbers)}"

    def _add_column(self, default: str) -> None:
        kind = self.random.choice(["int", "varchar(20)"])
        self._run(f"ALTER TABLE product ADD COLUMN {self._free_name()} {kind} {default}")

    def add_column(self) -> None:
        self._add_column("")

    def add_filled_column(self) -> None:
        self._add_column(f"DEFAULT '{self.below(10)}'")

    def drop_column(self) -> None:
        if len(self._shop.product_columns) == 1:
            raise Impossible
        column = self._column()
        indexes = [] if self._source.engine != "sqlite" else self._source.values(
            "SELECT i.name FROM pragma_index_list('product') i, pragma_index_info(i.name) part "
            f"WHERE part.name = '{column}'"
        )
        self._run(
            *(f"DROP INDEX {index}" for index in indexes),
            f"ALTER TABLE product DROP COLUMN {column}",
        )
        self._old_names.append(column)

    def rename_column(self) -> None:
        column = self._column()
        self._run(f"ALTER TABLE product RENAME COLUMN {column} TO {self._free_name()}")
        self._old_names.append(column)

    def retype_column(self) -> None:
        kind = self.random.choice(["int", "bigint", "decimal(12, 0)", "varchar(20)", "varchar(60)"])
        self._run(self._server().retype("product", self._column(), kind))

    def add_index(self) -> None:
        how = "CONCURRENTLY" if self._source.engine == "postgresql" and self.chance(0.5) else ""
        self._run(f"CREATE INDEX {how} i{next(self._numbers)} ON product ({self._column()})")

    def truncate(self) -> None:
        self._run(self._source.truncate(self.random.choice(["product", "price", "visit"])))

    def rewrite(self) -> None:
        table = self.random.choice(["product", "price", "posting", "basket"])
        self._run(self._source.rewrite(table))

    def add_partition(self) -> None:
        self._run(self._server().add_day(self._shop.days[-1] + 1))

    def drop_partition(self) -> None:
        if len(self._shop.days) <= 2:
            raise Impossible
        self._run(self._server().drop_day(self._shop.days[0]))

    def truncate_partition(self) -> None:
        self._run(self._server().truncate_day(self.random.choice(self._shop.days)))

    def create_table(self) -> None:
        table = f"side{next(self._numbers)}"
        self._run(
            f"CREATE TABLE {table} (id int PRIMARY KEY, n int)",
            f"INSERT INTO {table} VALUES (1, 1), (2, 2)",
        )

    def rename_table(self) -> None:
        if not self._shop.side_tables:
            raise Impossible
        table = self.random.choice(self._shop.side_tables)
        self._run(f"ALTER TABLE {table} RENAME TO side{next(self._numbers)}")
