"""The case that times `synchpoint-apply status`, which asks both the target and the source."""

from functools import partial
from pathlib import Path

from .races import OURS, Entrant, race
from .replicators import Cron, Daemons
from .rig import Cost, Rig
from .workloads import Workloads

CYCLES = 2_000_000

# A week of cycles, of which one in a thousand has failed, and a monitor row for each minute.
TARGET_HISTORY = """
    INSERT INTO asn.ibmsnap_applytrail (apply_qual, set_name, status, full_refresh, set_inserted,
        set_updated, set_deleted, set_reworked, lastrun, endtime, synchtime, apperrm)
    SELECT 'default', 'bench', -(g % 1000 = 0)::int, 'N', 1, 1, 1, 0, t, t, t,
        CASE WHEN g % 1000 = 0 THEN 'an error' END
    FROM generate_series({cycles}, 1, -1) g,
        LATERAL (SELECT now() - g * interval '7 days' / {cycles} AS t) times;
    INSERT INTO asn.ibmsnap_applymon (monitor_time, set_name, rows_applied, delay_ms)
    SELECT now() - g * interval '1 minute', 'bench', g, g FROM generate_series(10080, 1, -1) g;
    ANALYZE;
"""
SOURCE_HISTORY = """
    INSERT INTO asn.ibmsnap_capcommit (synchpoint, first_synchpoint, synchtime, token, cd_bytes,
        capture_time, rows_before)
    SELECT -g, -g, now(), md5(g::text), 1, now(), 0 FROM generate_series(1, {cycles}) g;
    ANALYZE;
"""


def time_status(rig: Rig, cycles: int, form: str) -> Cost:
    with rig.restored(Daemons, OURS[:1]) as replicator:
        assert isinstance(replicator, Daemons)
        Cron(replicator.source, replicator.targets).start()
        if cycles:
            replicator.targets[0].execute(TARGET_HISTORY.format(cycles=cycles))
            replicator.source.execute(SOURCE_HISTORY.format(cycles=cycles))
        return rig.measure(replicator, partial(replicator.command, "status", "--format", form))


def race_status(folder: Path, runs: int, shrink: int) -> None:
    few, many = (
        Rig(folder, Workloads(shrink).ten_busy(tables), OURS[:1]).prepare() for tables in (10, 1000)
    )
    cycles = CYCLES // shrink
    race(
        "status",
        runs,
        Entrant("10 tables, no history", partial(time_status, few, 0, "text")),
        Entrant("1,000 tables, a long history", partial(time_status, many, cycles, "text")),
        Entrant("the same as HTML", partial(time_status, many, cycles, "html")),
    )
