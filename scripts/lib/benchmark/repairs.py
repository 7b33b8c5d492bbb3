"""The cases that validate and refresh a target which has its rows already."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .processes import BenchError
from .races import OURS, Entrant, race
from .replicators import Cron, Daemons
from .rig import Cost, Rig
from .workloads import Workloads

TABLE = "pgbench_accounts"

# A row in a thousand: a third of them missing, a third differing and a third extra.
DRIFT = f"""
    DELETE FROM {TABLE} WHERE aid % 3000 = 1;
    UPDATE {TABLE} SET abalance = -1 WHERE aid % 3000 = 2;
    INSERT INTO {TABLE} SELECT -aid, bid, 0, filler FROM {TABLE} WHERE aid % 3000 = 3;
"""


def apply_once(rig: Rig, words: list[str], drift: bool = False, rewrites: bool = False) -> Cost:
    """Times one command on the loaded target, beside an idle source."""
    with rig.restored(Daemons, OURS[:1]) as replicator:
        assert isinstance(replicator, Daemons)
        target = replicator.targets[0]
        Cron(replicator.source, replicator.targets).start()  # for the marker's last change
        if drift:
            target.execute(DRIFT)
        before = target.ask("SELECT pg_current_xact_id()")
        cost = rig.measure(replicator, partial(replicator.command, *words, "--set", "bench"))
        written = target.ask(f"SELECT count(*) FROM {TABLE} WHERE xmin::text::bigint > {before}")
        drifted = target.ask(f"SELECT count(*) FROM {TABLE} WHERE aid % 3000 IN (1, 2)")
        if not rewrites and written != (drifted if drift else "0"):
            raise BenchError(f"{' '.join(words)} wrote {written} rows")
        return cost


class Repairs:
    def __init__(self, folder: Path, runs: int, shrink: int) -> None:
        self._folder = folder
        self._runs = runs
        self._workloads = Workloads(shrink)

    def _on_loaded(self, times: int = 1) -> Callable[..., Cost]:
        rig = Rig(self._folder, self._workloads.loaded(times), OURS[:1]).prepare()
        return partial(apply_once, rig)

    def validate(self) -> None:
        empty = Rig(self._folder, self._workloads.unloaded(), OURS[:1]).prepare(copied=False)
        race(
            "Validating equal rows",
            self._runs,
            Entrant("their first copy", partial(empty.first_copy, Daemons, OURS[:1])),
            Entrant("validate", partial(self._on_loaded(), ["validate"])),
        )

    def differential(self) -> None:
        refresh = partial(self._on_loaded(), drift=True)
        race(
            "Refreshing 0.1% of drift",
            self._runs,
            Entrant("standard", partial(refresh, ["refresh"], rewrites=True)),
            Entrant("differential", partial(refresh, ["refresh", "--mode", "differential"])),
        )

    def long_table(self) -> None:
        repair = ["validate", "--repair"]
        race(
            "validate --repair by table size",
            self._runs,
            Entrant("the usual", partial(self._on_loaded(), repair, drift=True)),
            Entrant("ten times that", partial(self._on_loaded(10), repair, drift=True), work=10),
        )
