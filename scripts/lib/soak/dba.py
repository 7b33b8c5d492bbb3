"""A DBA's commands, some of which are killed."""

import re
from contextlib import suppress

from .actor import Actor, Impossible, Stage
from .commands import run_command
from .databases import Database, ServerDatabase, SqlError
from .journal import Journal
from .shop import FOREIGN_KEYS, HALVES, Shop, apply, capture

DIFFERENCES_LEFT = 3
# Nobody writes to the copies, so no comparison may find anything.
DIFFERENCE = re.compile(r"\b[1-9]\d* (missing|differing|extra)\b")
WAIT = ["--wait", "3"]


def accept_gap_in_visits(shop: Shop, journal: Journal) -> None:
    """No log has the rows that go with a partition, which stops that table's history."""
    with suppress(SqlError):
        if isinstance(shop.source, ServerDatabase) and shop.archive.query(
            f"SELECT 1 FROM {shop.archive.control}ibmsnap_subs_set "
            "WHERE set_name = 'visits' AND status = -1 AND last_error LIKE '%gap%'"
        ):
            run_command(journal, apply("resume", shop.archive, "--set", "visits", "--accept-gap"))
            journal.count("gaps accepted")


class Dba(Actor):
    WEIGHTS = {
        "refresh_table": 4, "refresh_set": 1, "refresh_subset": 1.5, "refresh_histories": 1,
        "refresh_till": 0.5, "validate": 4, "park_copy": 1.5, "park_history": 0.5,
        "take_new_tables": 1, "prune": 1, "ask_status": 0.5,
    }
    MEAN_PAUSE = 1

    def __init__(self, stage: Stage, shop: Shop) -> None:
        super().__init__(stage, "dba")
        self._shop = shop

    def step(self) -> None:
        self.act()
        accept_gap_in_visits(self._shop, self.journal)

    def _run(self, command: list[str]) -> None:
        is_doomed = "kill_command" not in self.stage.without and self.chance(0.25)
        outcome = run_command(self.journal, command, self.some_time(0.05, 1) if is_doomed else None)
        if outcome.code < 0:
            self.journal.count("kill_command")
        if outcome.code == DIFFERENCES_LEFT or DIFFERENCE.search(outcome.output):
            found = [line for line in outcome.output.splitlines() if "equal" not in line]
            self.journal.fault(f"{' '.join(command)} found a difference: {' '.join(found)}")

    def _copy(self) -> Database:
        return self.random.choice(self._shop.copies)

    def _refresh(self, table: str, *more: str) -> None:
        modes = ["standard", "differential", "differential-log", "log-only"]
        mode = "standard" if table == "posting" else self.random.choice(modes)
        self._run(apply("refresh", self._copy(), "--set", "main", table, "--mode", mode, *more))

    def refresh_table(self) -> None:
        table = self.random.choice([*HALVES, "product"])
        self._refresh(table, *(["--later"] if self.chance(0.3) else WAIT))

    def refresh_subset(self) -> None:
        table, half = self.random.choice(list(HALVES.items()))
        self._refresh(table, "--source-where", half, "--target-where", half, *WAIT)

    def refresh_set(self) -> None:
        self._run(apply("refresh", self._copy(), "--set", "main", *WAIT))

    def refresh_histories(self) -> None:
        name = self.random.choice(["audit", "derived"])
        self._run(apply("refresh", self._shop.archive, "--set", name, *WAIT))

    def refresh_till(self) -> None:
        self._run(apply("refresh", self._shop.till, "--set", "till", *WAIT))

    def validate(self) -> None:
        sets = [(copy, "main") for copy in self._shop.copies]
        sets += [(self._shop.archive, "derived"), (self._shop.till, "till")]
        target, name = self.random.choice(sets)
        repair = ["--repair"] if self.chance(0.3) else []
        self._run(apply("validate", target, "--set", name, *repair, *WAIT))

    def _park(self, target: Database, name: str, table: str) -> None:
        self._run(apply("park", target, "--set", name, table))
        self.stage.ended.wait(self.random.uniform(0, 2))
        self._run(apply("resume", target, "--set", name))

    def park_copy(self) -> None:
        copy, table = self._copy(), self.random.choice([*HALVES, "product"])
        if copy is self._shop.tied_copy and table in FOREIGN_KEYS:
            raise Impossible  # its siblings could not go on
        self._park(copy, "main", table)

    def park_history(self) -> None:
        self._park(self._shop.archive, "audit", self.random.choice(["counter", "price"]))

    def take_new_tables(self) -> None:
        for command in [self._shop.register_all(), *self._shop.subscribe_copies()]:
            self._run(command)

    def prune(self) -> None:
        self._run(capture("prune", self._shop.source))

    def ask_status(self) -> None:
        self._run(apply("status", self._copy()))
