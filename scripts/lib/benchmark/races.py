"""The cases in which contenders do the same work against the clock."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from .chart import Chart
from .replicators import BuiltIn, BuiltInWithMemory, Cron, Daemons, Replicator, tuned_replica
from .rig import MARIADB, Cost, Rig
from .workloads import Workload, Workloads

OURS = [f"ours{number}" for number in range(1, 5)]
PEERS = [f"peer{number}" for number in range(1, 5)]


@dataclass(frozen=True)
class Entrant:
    name: str
    run: Callable[[], Cost]
    work: int = 1  # as a multiple of the first entrant's


def race(title: str, runs: int, *entrants: Entrant, peers: int = 1) -> list[float]:
    """Returns each entrant's speed beside the quickest of the first `peers`.

    Entrants take turns, so that a slow spell of the machine falls on them all.
    """
    rounds = [[entrant.run() for entrant in entrants] for _ in range(runs)]
    print(f"\n{title:<42} speed  seconds (range)      CPU: servers programs  peak MB")
    times = [median(cost.seconds for cost in costs) for costs in zip(*rounds)]
    speeds = [min(times[:peers]) * each.work / time for each, time in zip(entrants, times)]
    for entrant, speed, costs in zip(entrants, speeds, zip(*rounds)):
        seconds = sorted(cost.seconds for cost in costs)
        spread = f"({seconds[0]:.2f}-{seconds[-1]:.2f})"
        peak = max(cost.peak_megabytes for cost in costs)
        programs = f"{median(cost.program_cpu for cost in costs):8.2f} {peak:8.0f}"
        print(
            f"  {entrant.name:<40} {speed:5.2f} "
            f"{median(seconds):8.2f} {spread:<16} "
            f"{median(cost.server_cpu for cost in costs):7.2f} {programs if peak else ''}",
            flush=True,
        )
    return speeds


class Races:
    def __init__(self, folder: Path, runs: int, shrink: int, chart: Chart) -> None:
        self._chart = chart
        self._folder = folder
        self._runs = runs
        self._workloads = Workloads(shrink)

    def _pgbench_rig(self) -> Rig:
        targets = [*OURS, *PEERS, "mariadb", "sqlite"]
        return Rig(self._folder, self._workloads.pgbench(), targets).prepare()

    def _beside(
        self, title: str, rig: Rig, peers: dict[str, type[Replicator]], targets: int = 1
    ) -> None:
        *_, daemons, cron = race(
            title,
            self._runs,
            *(Entrant(name, partial(rig.drain, peers[name], PEERS[:targets])) for name in peers),
            Entrant("Synchpoint, daemons", partial(rig.drain, Daemons, OURS[:targets])),
            Entrant("Synchpoint, --once in turn", partial(rig.drain, Cron, OURS[:targets])),
            peers=len(peers),
        )
        self._chart.add(title, daemons, cron)

    def _beside_built_in(self, title: str, rig: Rig, targets: int = 1) -> None:
        self._beside(title, rig, {"built-in": BuiltIn}, targets)

    def _one_to_one(self, workload: Workload) -> Rig:
        return Rig(self._folder, workload, [OURS[0], PEERS[0]]).prepare()

    def _alone(self, workload: Workload) -> Callable[[], Cost]:
        return partial(Rig(self._folder, workload, OURS[:1]).prepare().drain, Daemons, OURS[:1])

    def pgbench(self) -> None:
        self._beside_built_in("pgbench backlog", self._pgbench_rig())

    def inserts(self) -> None:
        self._beside_built_in("Backlog of inserts", self._one_to_one(self._workloads.inserts()))

    def updates(self) -> None:
        rig = self._one_to_one(self._workloads.updates())
        self._beside_built_in("Backlog of spread updates", rig)

    def transaction(self) -> None:
        rig = self._one_to_one(self._workloads.transaction())
        peers = {"built-in": BuiltIn, "built-in, 256 MB": BuiltInWithMemory}
        self._beside("One large transaction", rig, dict(peers))

    def fan_out(self) -> None:
        self._beside_built_in("pgbench backlog to four targets", self._pgbench_rig(), targets=4)

    def first_copy(self) -> None:
        rig = Rig(self._folder, self._workloads.first_copy(), [OURS[0], PEERS[0]])
        rig.prepare(copied=False)
        _, speed = race(
            "First copy",
            self._runs,
            Entrant("built-in", partial(rig.first_copy, BuiltIn, PEERS[:1])),
            Entrant("Synchpoint", partial(rig.first_copy, Daemons, OURS[:1])),
        )
        self._chart.add("First copy", speed)

    def engines(self) -> None:
        drain = partial(self._pgbench_rig().drain, Daemons)
        race(
            "pgbench backlog by engine",
            self._runs,
            Entrant("PostgreSQL", partial(drain, OURS[:1])),
            Entrant("MariaDB", partial(drain, ["mariadb"])),
            Entrant("SQLite", partial(drain, ["sqlite"])),
        )

    def sysbench(self) -> None:
        rig = Rig(self._folder, self._workloads.sysbench(), [OURS[0], PEERS[0]], MARIADB).prepare()
        peers = {f"replica, appliers: {count}": tuned_replica(count) for count in (1, 4, 16)}
        self._beside("sysbench backlog, on MariaDB", rig, peers)

    def long_backlog(self) -> None:
        race(
            "pgbench backlog by length",
            self._runs,
            Entrant("the usual", partial(self._pgbench_rig().drain, Daemons, OURS[:1])),
            Entrant("ten times that", self._alone(self._workloads.pgbench(times=10)), work=10),
        )

    def many_tables(self) -> None:
        race(
            "Backlog of ten busy tables",
            self._runs,
            Entrant("10 registered", self._alone(self._workloads.ten_busy(10))),
            Entrant("1,000 registered", self._alone(self._workloads.ten_busy(1000))),
        )
