"""Kinds of target beside a plain copy, on a backlog of updates of pgbench's accounts."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from .races import Entrant, race
from .replicators import Daemons
from .rig import Rig
from .workloads import Kind, Workloads

COLUMNS = "aid, bid, abalance, filler"
ACCOUNTS = f"SELECT {COLUMNS} FROM pgbench_accounts"
LATEST = (
    f"SELECT DISTINCT ON (aid) {COLUMNS} FROM pgbench_accounts "
    "ORDER BY aid, ibmsnap_commitseq DESC, ibmsnap_intentseq DESC"
)


def filtered(predicate: str) -> Kind:
    return Kind(["--where", predicate], f"{ACCOUNTS} WHERE {predicate}", ACCOUNTS)


KINDS = {
    "copy": Kind([], ACCOUNTS, ACCOUNTS),
    "copy, a filter that all rows meet": filtered("bid > 0"),
    "copy, a filter that rows cross": filtered("(aid + abalance) % 2 = 0"),
    "condensed CCD, complete": Kind(
        ["--as", "ccd", "--complete", "--condensed"],
        ACCOUNTS,
        f"{ACCOUNTS} WHERE ibmsnap_operation <> 'D'",
    ),
    "history, complete": Kind(["--as", "ccd", "--complete"], ACCOUNTS, LATEST),
}


def race_kinds(folder: Path, runs: int, shrink: int) -> None:
    entrants = []
    for number, (name, kind) in enumerate(KINDS.items()):
        workload = replace(Workloads(shrink).updates(), name=f"kind-{number}", kind=kind)
        rig = Rig(folder, workload, ["ours"]).prepare()
        entrants.append(Entrant(name, partial(rig.drain, Daemons, ["ours"])))
    race("Backlog of spread updates by kind", runs, *entrants)
