"""ClickHouse as a target: beside our PostgreSQL target, and beside a pipe from COPY."""

import shlex
from functools import partial
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

from .databases import SERVER, Server
from .processes import BenchError, Command, run
from .races import Entrant, race
from .replicators import Daemons, Nothing
from .rig import POSTGRESQL, Family, Rig
from .workloads import Workloads

ACCOUNTS = "aid Int32, bid Nullable(Int32), abalance Nullable(Int32), filler Nullable(String)"
TABLES = {"pgbench_accounts": (ACCOUNTS, "aid"), "marker": ("id Int32, mark Int32", "id")}
DURABLE = "SETTINGS fsync_after_insert = 1, fsync_part_directory = 1"


class Clickhouse(Server):
    @property
    def url(self) -> str:
        return f"clickhouse://127.0.0.1:{self.port}/bench"

    def http(self, database: str = "bench") -> str:
        settings = "async_insert=0&format_tsv_null_representation=NULL"
        return f"http://127.0.0.1:{self.port}/?database={database}&{settings}"

    def client(self) -> Command:
        """It takes one statement, whose start may be added to the last word."""
        return ["curl", "-sS", "--fail-with-body", "--noproxy", "*", "-XPOST", "-T-", self.http()]

    def pid_file(self) -> Path:
        return self.folder / "pid-1"

    def _post(self, statement: str, database: str = "bench") -> str:
        try:
            with build_opener(ProxyHandler({})).open(self.http(database), statement.encode()) as to:
                return str(to.read().decode())
        except HTTPError as error:
            raise BenchError(error.read().decode()) from error

    def execute(self, script: str) -> str:
        return "".join(self._post(each) for each in script.split(";") if each.strip())

    def ask(self, query: str) -> str:
        return self.execute(query).strip()

    def create(self) -> None:
        run([SERVER, "create", "clickhouse", str(self.folder)])
        self.start()
        self._post("CREATE DATABASE bench", "system")


class Pipe(Nothing):
    """COPY into ClickHouse's own insert, to a table that is as durable as ours."""

    def copy(self) -> None:
        target = self.targets[0]
        for name, (columns, key) in TABLES.items():
            target.ask(f"CREATE TABLE {name} ({columns}) ENGINE MergeTree ORDER BY {key} {DURABLE}")
            rows = [*self.source.client(), "-c", f"COPY {name} TO STDOUT NULL 'NULL'"]
            insert = target.client()
            insert[-1] += "&query=" + quote(f"INSERT INTO {name} FORMAT TabSeparated")
            run(["bash", "-o", "pipefail", "-c", f"{shlex.join(rows)} | {shlex.join(insert)}"])


def install_clickhouse() -> None:
    run([str(Path(SERVER).parent.parent / "setup"), "--clickhouse"])


def race_clickhouse(folder: Path, runs: int, shrink: int) -> None:
    install_clickhouse()
    workloads = Workloads(shrink)
    family = Family(POSTGRESQL.source, Clickhouse, Pipe)
    folder /= "clickhouse"
    folder.mkdir(exist_ok=True)
    rig = Rig(folder, workloads.pgbench(), ["postgresql", "ours"], family).prepare()
    race(
        "pgbench backlog to ClickHouse",
        runs,
        Entrant("our PostgreSQL target", partial(rig.drain, Daemons, ["postgresql"])),
        Entrant("ClickHouse", partial(rig.drain, Daemons, ["ours"])),
    )
    rig = Rig(folder, workloads.first_copy(), ["peer", "ours"], family).prepare(copied=False)
    race(
        "First copy to ClickHouse",
        runs,
        Entrant("COPY, piped into its insert", partial(rig.first_copy, Pipe, ["peer"])),
        Entrant("Synchpoint", partial(rig.first_copy, Daemons, ["ours"])),
    )
