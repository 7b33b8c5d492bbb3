"""What must hold at the targets, all the time and at the end."""

from collections import Counter
from collections.abc import Iterable

from .actor import Actor, Stage
from .databases import Database, Row, Session, SqlError
from .journal import Journal
from .shop import GOODS, STOCK, TILL_TABLES, Shop

# Sums that every whole transaction leaves at 0, and the tables that each reads.
BALANCES = {
    ("account", "posting"): "(SELECT sum(balance) FROM account) - "
    "(SELECT coalesce(sum(amount), 0) FROM posting)",
    ("customer", "basket"): "(SELECT count(*) FROM basket WHERE customer NOT IN "
    "(SELECT id FROM customer))",
    ("basket", "item"): "(SELECT count(*) FROM item WHERE basket NOT IN (SELECT id FROM basket))",
    ("goods", "sale"): "(SELECT sum(stock) FROM goods) + "
    f"(SELECT coalesce(sum(quantity), 0) FROM sale) - {GOODS * STOCK}",
}


class Reader(Actor):
    """Looks for part of a transaction at a copy."""

    MEAN_PAUSE = 0.15

    def __init__(self, stage: Stage, copy: Database) -> None:
        super().__init__(stage, f"reader of {copy.name}")
        self._copy = copy
        self._run = Session(copy)

    def play(self) -> None:
        super().play()
        self._run.close()

    def step(self) -> None:
        tables, balance = self.random.choice(list(BALANCES.items()))
        # A table that is parked, or waits for its refresh, stands still.
        loaded = (
            f"SELECT count(*) FROM {self._copy.control}ibmsnap_subs_membr "
            f"WHERE set_name = 'main' AND member_state = 'L' AND target_table IN {tables}"
        )
        try:
            rows = self._run(f"SELECT {balance} WHERE ({loaded}) = {len(tables)}")
        except SqlError:
            self._run.close()
            return
        self.journal.count("balances read", len(rows))
        if rows not in ([], [("0",)]):
            self.journal.fault(f"{self._copy.name} showed {tables} out of balance by {rows[0][0]}")


class Audit:
    """Compares the targets with the source, once all have caught up."""

    def __init__(self, shop: Shop, journal: Journal) -> None:
        self._shop = shop
        self._journal = journal

    def _compare(self, what: str, wanted: Iterable[Row], found: Iterable[Row]) -> None:
        right, actual = Counter(wanted), Counter(found)
        self._journal.count("rows compared", right.total())
        for verb, rows in [("lacks", right - actual), ("has extra", actual - right)]:
            if rows:
                self._journal.fault(f"{what} {verb} {rows.total()} rows: {str(list(rows))[:300]}")

    def _compare_table(self, table: str, target: Database, rows: str, where: str = "") -> None:
        """`rows` follows FROM at the target."""
        names = ", ".join(self._shop.source.columns(table))
        wanted = self._shop.source.query(f"SELECT {names} FROM {table} {where}")
        try:
            found = target.query(f"SELECT {names} FROM {rows}")
        except SqlError as error:
            self._journal.fault(f"{target.name} cannot show {rows}: {error}")
        else:
            self._compare(f"{rows} at {target.name}", wanted, found)

    def check_copies(self) -> None:
        for copy in self._shop.copies:
            for table in self._shop.source.tables():
                self._compare_table(table, copy, table)
        self._compare_table("basket", self._shop.archive, "low_basket", "WHERE shelf < 3")

    def check_histories(self) -> None:
        source, archive = self._shop.source, self._shop.archive
        for table in ("product", "customer"):
            self._compare_table(table, archive, f"{table}_latest WHERE ibmsnap_operation <> 'D'")
        ticks = [
            (clerk, str(tick + 1))
            for clerk, last in source.query("SELECT id, n FROM counter")
            for tick in range(int(str(last)))
        ]
        self._compare("counter_trail", ticks, archive.query("SELECT id, n FROM counter_trail"))
        for table in ("price", "visit"):
            self._compare(
                f"{table}_history", source.query(f"SELECT * FROM {table}"), self._replay(table)
            )

    def _replay(self, table: str) -> Iterable[Row]:
        """The rows that its history leads to. Its key is its first two columns."""
        first, second, value = self._shop.source.columns(table)
        rows: dict[Row, Row] = {}
        for change in self._shop.archive.query(
            f"SELECT ibmsnap_operation, {first}, {second}, {value}, x_{first}, x_{second} "
            f"FROM {table}_history ORDER BY ibmsnap_commitseq, ibmsnap_intentseq"
        ):
            operation, key, old_key = change[0], change[1:3], change[4:]
            if operation == "T":
                rows.clear()
            rows.pop(old_key if operation == "U" else key, None)
            if operation in ("I", "U"):
                rows[key] = change[1:4]
        return rows.values()

    def check_till(self, sales: set[str]) -> None:
        """Each sale that was committed at either end counts once, unless it is on record."""
        master = self._shop.source
        for table in TILL_TABLES:
            self._compare_table(table, self._shop.till, table)
        sold = "SELECT coalesce(sum(quantity), 0) FROM sale WHERE goods = g.id"
        self._compare(
            "the master's stock",
            master.query(f"SELECT id, {STOCK} - ({sold}) FROM goods g"),
            master.query("SELECT id, stock FROM goods"),
        )
        if not self._shop.has_replica:
            return
        conflicts = f"{master.control}ibmsnap_conflicts"
        self._journal.count("conflicts", len(master.query(f"SELECT 1 FROM {conflicts}")))
        lost = sales - set(master.values("SELECT id FROM sale"))
        if self._shop.memo_resolver == "master":
            keys = master.values(f"SELECT row_key FROM {conflicts} WHERE source_table = 'sale'")
            lost -= {"".join(filter(str.isdigit, key)) for key in keys}
        if lost:
            self._journal.fault(f"the master has lost the sales {sorted(lost)}")

    def check_tidiness(self) -> None:
        for target in self._shop.targets:
            scaffolds = ("ibmsnap_stage", "ibmsnap_swap")
            if left := [name for name in target.all_tables() if name.startswith(scaffolds)]:
                self._journal.fault(f"{target.name} is left with {', '.join(left)}")
