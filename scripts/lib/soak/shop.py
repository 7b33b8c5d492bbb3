"""The application's tables, and where they are replicated to."""

import os
import random
from contextlib import ExitStack
from pathlib import Path

from .databases import Database, Mariadb, Postgresql, Server, ServerDatabase, Sqlite

CUSTOMERS = 100
BASKETS = 300
ITEMS = 600
ACCOUNTS = 20
PRODUCTS = 200
GOODS = 8
STOCK = 10**6
CLERKS = 3

# The tables whose columns stay, with a condition that takes about half of the rows.
HALVES = {
    "customer": "id < 50",
    "basket": "id < 150",
    "item": "id < 300",
    "account": "id < 10",
    "posting": "account < 10",
    "price": "region < 15",
    "visit": "id < 50",
}
FOREIGN_KEYS: dict[str, list[str]] = {
    "customer": [],
    "basket": [
        "FOREIGN KEY (customer) REFERENCES customer (id) ON DELETE CASCADE ON UPDATE CASCADE",
    ],
    "item": [
        "FOREIGN KEY (basket) REFERENCES basket (id) ON DELETE CASCADE ON UPDATE CASCADE",
        "FOREIGN KEY (giver) REFERENCES customer (id) ON DELETE SET NULL ON UPDATE CASCADE",
    ],
}
TILL_TABLES = ["goods", "sale", "memo"]


class Shop:
    """A source, a copy of it on each engine, histories at one of those, and a till's replica."""

    def __init__(
        self, engine: str, seed: int, folder: Path, cleanup: ExitStack, is_distributed: bool
    ) -> None:
        self._folder = folder
        second = "mysql" if engine == "mysql" else "mariadb"
        self.servers = [Server(name, folder / name) for name in ("postgresql", second)]
        for server in self.servers:
            cleanup.callback(server.crash)
            server.create()
        engines = ["postgresql", second, "sqlite"]
        choose = random.Random(seed).choice
        self.source = self._create(engine, "shop")
        # Such a source can have no replica, so its till is a copy.
        self.has_replica = not is_distributed or engine == "sqlite"
        if not self.has_replica:
            self._distribute(engine, cleanup)
        self.copies = [self._create(name, f"copy_{name}") for name in engines]
        self.archive = choose(self.copies)
        self.till = self._create(choose(engines), "till")
        # Apply's login there may not suspend foreign keys.
        self.tied_copy = self.copies[0] if choose([False, False, True]) else None
        if isinstance(self.tied_copy, Postgresql):
            self.tied_copy.login = "copier"
            self.tied_copy.query(
                "CREATE USER copier", f"ALTER DATABASE {self.tied_copy.name} OWNER TO copier"
            )
        # Under `master`, a sale can fall with a memo that is written in the same unit.
        self.memo_resolver = choose(["replica", "master"])

        # As the migrations last saw them. The clerks' statements may be out of date.
        self.product_columns = ["c0", "c1"]
        self.days = [0, 1, 2]
        self.side_tables: list[str] = []
        self.source.query(*self._schema(), *self._rows())

    def _distribute(self, engine: str, cleanup: ExitStack) -> None:
        third = Server(engine, self._folder / "distribution")
        cleanup.callback(third.crash)
        third.create()
        self.servers.append(third)
        database = (Postgresql if engine == "postgresql" else Mariadb)("changes", third)
        database.create()
        os.environ["SYNCHPOINT_DISTRIBUTION"] = database.url
        cleanup.callback(os.environ.pop, "SYNCHPOINT_DISTRIBUTION")

    def _create(self, engine: str, name: str) -> Database:
        if engine == "sqlite":
            return Sqlite(name, self._folder)
        server = next(server for server in self.servers if server.engine == engine)
        database = (Postgresql if engine == "postgresql" else Mariadb)(name, server)
        database.create()
        return database

    def _schema(self) -> list[str]:
        tables = [
            "customer (id int PRIMARY KEY, card int NOT NULL UNIQUE, name varchar(40), "
            f"letter {self.source.long_text})",
            "basket (id int PRIMARY KEY, customer int NOT NULL, shelf int NOT NULL, total int, "
            f"UNIQUE (customer, shelf), {', '.join(FOREIGN_KEYS['basket'])})",
            "item (id int PRIMARY KEY, basket int NOT NULL, giver int, quantity int, "
            f"{', '.join(FOREIGN_KEYS['item'])})",
            "account (id int PRIMARY KEY, balance bigint NOT NULL)",
            "posting (account int, amount int)",
            "counter (id int PRIMARY KEY, n int NOT NULL)",
            "price (region int, grade varchar(10), cents int, PRIMARY KEY (region, grade))",
            "product (id int PRIMARY KEY, c0 int, c1 varchar(20))",
            "goods (id int PRIMARY KEY, stock int NOT NULL)",
            "sale (id int PRIMARY KEY, goods int NOT NULL, quantity int NOT NULL)",
            "memo (id int PRIMARY KEY, words varchar(20))",
        ]
        statements = [f"CREATE TABLE {table}" for table in tables]
        visit = "CREATE TABLE visit (id int, day int, pages int, PRIMARY KEY (id, day))"
        if not isinstance(self.source, ServerDatabase):
            return [*statements, visit]
        later_days = map(self.source.add_day, self.days[1:])
        return [*statements, *self.source.partition_visits(visit), *later_days]

    def _rows(self) -> list[str]:
        rows = {
            "customer": [f"{n}, {n}, 'first', NULL" for n in range(CUSTOMERS)],
            "basket": [f"{n}, {n % CUSTOMERS}, {n // CUSTOMERS}, 0" for n in range(BASKETS)],
            "item": [f"{n}, {n % BASKETS}, {n * 7 % CUSTOMERS}, 1" for n in range(ITEMS)],
            "account": [f"{n}, 0" for n in range(ACCOUNTS)],
            "counter": [f"{n}, 0" for n in range(CLERKS)],
            "product": [f"{n}, {n}, '1'" for n in range(PRODUCTS)],
            "goods": [f"{n}, {STOCK}" for n in range(GOODS)],
        }
        return [f"INSERT INTO {name} VALUES ({'), ('.join(rows[name])})" for name in rows]

    def tie_copy(self) -> None:
        """Once it has its tables."""
        for table, keys in FOREIGN_KEYS.items():
            for key in keys if self.tied_copy else []:
                self.copies[0].query(f"ALTER TABLE {table} ADD {key}")

    @property
    def targets(self) -> list[Database]:
        """The till comes first, since its uploads reach the others."""
        return [self.till, *self.copies]

    @property
    def captured(self) -> list[Database]:
        return [self.source, self.till] if self.has_replica else [self.source]

    def register_all(self) -> list[str]:
        return ["synchpoint-capture", "register", "--source", self.source.url, "--all"]

    def subscribe(self, target: Database, name: str, *more: str) -> list[str]:
        ends = ["--source", self.source.url, "--target", target.url]
        return ["synchpoint-apply", "subscribe", *ends, "--set", name, *more]

    def subscribe_copies(self) -> list[list[str]]:
        return [self.subscribe(copy, "main", "--all") for copy in self.copies]

    def subscribe_others(self) -> list[list[str]]:
        history = ["--as", "ccd", "--complete"]
        archived = [
            ["audit", "counter", "--into", "counter_trail", "--as", "ccd"],
            ["audit", "price", "--into", "price_history", *history],
            ["visits", "visit", "--into", "visit_history", *history],
            ["derived", "product", "--into", "product_latest", *history, "--condensed"],
            ["derived", "customer", "--into", "customer_latest", *history, "--condensed"],
            ["derived", "basket", "--into", "low_basket", "--where", "shelf < 3"],
        ]
        replica = [
            [*TILL_TABLES, "--as", "replica"],
            ["goods", "--resolver", "additive:stock"],
            ["memo", "--resolver", self.memo_resolver],
        ]
        at_till = replica if self.has_replica else [TILL_TABLES]
        return [
            *(self.subscribe(self.archive, *words) for words in archived),
            *(self.subscribe(self.till, "till", *words) for words in at_till),
        ]


def apply(verb: str, target: Database, *more: str) -> list[str]:
    return ["synchpoint-apply", verb, "--target", target.url, *more]


def capture(verb: str, source: Database, *more: str) -> list[str]:
    return ["synchpoint-capture", verb, "--source", source.url, *more]
