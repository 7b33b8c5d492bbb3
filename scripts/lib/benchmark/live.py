"""The cases in which the source is written while it is replicated."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from .processes import BenchError, cpu_seconds, run
from .replicators import BuiltIn, CaptureAlone, Daemons, Distributed, Nothing, Replicator
from .rig import Rig
from .workloads import Workloads, pgbench_command

RATE = 500  # transactions a second
CHANGES_PER_TRANSACTION = 4
PROBE_INTERVAL = 0.0137  # in step with no timer of the contenders
STAGING_BYTES = "SELECT pg_total_relation_size('asn.ibmsnap_packs')"
REPLICATING_SESSIONS = (
    "SELECT string_agg(CAST(pid AS text), ' ') FROM pg_stat_activity "
    "WHERE backend_type = 'walsender' OR application_name = 'synchpoint'"
)

Figures = tuple[float, ...]
Entrants = dict[str, tuple[type[Replicator], list[str]]]
Trial = Callable[[type[Replicator], list[str]], Figures]


class Live:
    def __init__(self, folder: Path, runs: int, shrink: int) -> None:
        self._runs = runs
        self._shrink = shrink
        self._rig = Rig(folder, Workloads(shrink).no_backlog(), ["ours", "peer"])

    def _load(self, seconds: int, *options: str) -> tuple[int, float]:
        """Runs pgbench, and returns its transactions and their rate."""
        duration = f"--time={max(seconds // self._shrink, 1)}"
        report = run(pgbench_command(self._rig.source, "--client=4", duration, *options))
        found = re.search(r"actually processed: (\d+).*tps = ([\d.]+)", report, re.DOTALL)
        if not found:
            raise BenchError(f"cannot read pgbench's report: {report}")
        return int(found[1]), float(found[2])

    def _medians(self, trial: Trial, entrants: Entrants) -> dict[str, Figures]:
        self._rig.prepare()
        rounds = [[trial(*entrant) for entrant in entrants.values()] for _ in range(self._runs)]
        return {
            name: tuple(map(median, zip(*results))) for name, results in zip(entrants, zip(*rounds))
        }

    def _time_probes(self, kind: type[Replicator], targets: list[str]) -> Figures:
        with self._rig.restored(kind, targets) as replicator, ThreadPoolExecutor() as pool:
            replicator.start()
            self._rig.catch_up(replicator)
            load = pool.submit(self._load, 25, f"--rate={RATE}")
            in_flight: dict[int, float] = {}
            delays = []

            def probe() -> None:
                while not load.done():
                    mark = self._rig.mark()
                    in_flight[mark] = time.monotonic()
                    time.sleep(PROBE_INTERVAL)

            probing = pool.submit(probe)
            while not probing.done() or in_flight:
                replicator.require_running()
                shown = int(replicator.targets[0].ask("SELECT mark FROM marker"))
                now = time.monotonic()
                delays += [now - in_flight.pop(mark) for mark in list(in_flight) if mark <= shown]
                time.sleep(0.002)
            load.result()
            probing.result()
            self._rig.catch_up(replicator)
            self._rig.require_equal(replicator)
            return median(delays), quantiles(delays, n=100, method="inclusive")[98], max(delays)

    def delay(self) -> None:
        entrants: Entrants = {"built-in": (BuiltIn, ["peer"]), "Synchpoint": (Daemons, ["ours"])}
        results = self._medians(self._time_probes, entrants)
        print(f"\n{f'Commit to visible at {RATE} tps, in ms':<42} median      p99  longest")
        for name, delays in results.items():
            print(f"  {name:<38}" + "".join(f"{delay * 1000:9.0f}" for delay in delays))

    def _warm_up(self, replicator: Replicator) -> None:
        replicator.start()
        # After a checkpoint the first change to each page logs all of it, drowning the rest.
        self._rig.source.execute("UPDATE pgbench_accounts SET abalance = 0 WHERE aid % 30 = 0;")
        # A statement that began before that commit would make the vacuum leave the old rows, and
        # the run would then log their removal.
        self._rig.catch_up(replicator)
        self._rig.source.execute("VACUUM;")

    def _weigh(self, options: list[str], kind: type[Replicator], targets: list[str]) -> Figures:
        source = self._rig.source
        with self._rig.restored(kind, targets) as replicator:
            self._warm_up(replicator)
            before = source.ask("SELECT pg_current_wal_insert_lsn()")
            transactions, rate = self._load(20, *options)
            self._rig.catch_up(replicator)
            replicator.settle()
            log_bytes = int(source.ask(f"SELECT pg_current_wal_insert_lsn() - '{before}'"))
            self._rig.require_equal(replicator)
            return rate, log_bytes / transactions / CHANGES_PER_TRANSACTION

    def source_cost(self) -> None:
        entrants: Entrants = {
            "no replication": (Nothing, []),
            "Capture": (CaptureAlone, []),
            "Capture, Apply and their target": (Daemons, ["ours"]),
            "built-in and its target": (BuiltIn, ["peer"]),
        }
        results = self._medians(partial(self._weigh, []), entrants)
        print(f"\n{'pgbench at full speed':<42} ratio      tps  log bytes per change")
        for name, (rate, log_bytes) in results.items():
            ratio = rate / results["no replication"][0]
            print(f"  {name:<40} {ratio:5.2f} {rate:8.0f} {log_bytes:8.0f}")

    def source_log(self) -> None:
        entrants: Entrants = {"no replication": (Nothing, []), "Synchpoint": (Daemons, ["ours"])}
        results = self._medians(partial(self._weigh, [f"--rate={RATE}"]), entrants)
        print(f"\n{f'The log at {RATE} tps':<42} ratio  bytes per change")
        for name, (_, log_bytes) in results.items():
            print(f"  {name:<40} {log_bytes / results['no replication'][1]:5.2f} {log_bytes:8.0f}")

    def _burden(self, options: list[str], kind: type[Replicator], targets: list[str]) -> Figures:
        """For each change: the source's log, and the CPU time of the replicator's sessions."""
        source = self._rig.source
        with self._rig.restored(kind, targets) as replicator:
            self._warm_up(replicator)

            def spent() -> float:
                sessions = source.ask(REPLICATING_SESSIONS).split()
                return sum(cpu_seconds(int(pid)) for pid in sessions)

            log_before, cpu_before = source.ask("SELECT pg_current_wal_insert_lsn()"), spent()
            changes = self._load(20, *options)[0] * CHANGES_PER_TRANSACTION
            self._rig.catch_up(replicator)
            cpu = spent() - cpu_before
            log_bytes = int(source.ask(f"SELECT pg_current_wal_insert_lsn() - '{log_before}'"))
            self._rig.require_equal(replicator)
            return log_bytes / changes, cpu / changes

    def distribution(self) -> None:
        entrants: Entrants = {
            "built-in": (BuiltIn, ["peer"]),
            "with a distribution database": (Distributed, ["ours"]),
        }
        for pace, options in {f"{RATE} tps": [f"--rate={RATE}"], "full speed": []}.items():
            results = self._medians(partial(self._burden, options), entrants)
            peer_log, peer_cpu = results["built-in"]
            print(f"\n{f'The source at {pace}, for each change':<42} log  ratio   CPU us  ratio")
            for name, (log_bytes, cpu) in results.items():
                log = f"{log_bytes:5.0f} {log_bytes / peer_log:6.2f}"
                print(f"  {name:<38} {log} {cpu * 1e6:8.1f} {cpu / max(peer_cpu, 1e-9):6.2f}")

    def steady_state(self) -> None:
        with self._rig.prepare().restored(Daemons, ["ours"]) as pair, ThreadPoolExecutor() as pool:
            # Any slot that is left behind keeps the server from reusing index pages.
            pair.source.execute("SELECT pg_drop_replication_slot('peer');")
            pair.start()
            load = pool.submit(self._load, 120, f"--rate={RATE}")
            sizes: list[int] = []
            while not load.done() or len(sizes) < 4:
                sizes.append(int(self._rig.source.ask(STAGING_BYTES)))
                time.sleep(0.5)
            load.result()
            self._rig.catch_up(pair)
            self._rig.require_equal(pair)
            quarters = (max(sizes[len(sizes) * n // 4:len(sizes) * (n + 1) // 4]) for n in range(4))
            print(f"\nStored changes at {RATE} tps, the most MB in each quarter of the run")
            print("  " + " ".join(f"{size / 2**20:.1f}" for size in quarters))
            self._report_idling(pair)

    def _report_idling(self, pair: Replicator) -> None:
        def spent() -> Figures:
            servers = sum(server.cpu_seconds() for server in [pair.source, *pair.targets])
            return sum(cpu_seconds(program.pid) for program in pair.programs), servers

        seconds = 30 / self._shrink
        time.sleep(seconds)  # for the last pruning
        before = spent()
        time.sleep(seconds)
        programs, servers = ((now - then) / seconds for now, then in zip(spent(), before))
        print(f"\nIdle, as a share of one core\n  programs {programs:.2%}, servers {servers:.2%}")
