"""Private databases that can be saved, and started again from what was saved."""

import hashlib
import re
import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from .processes import Command, Dialogue, cpu_seconds, run

SERVER = str(Path(__file__).parent.parent / "server")

# Engines differ in the blanks that pad a CHAR, and in the zeros that end a time.
PADDING = re.compile(r" +(?=[\t\n])|\.0+(?=[\t\n])|(\.\d*[1-9])0+(?=[\t\n])")


class Database(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._saved = folder.with_suffix(".saved")
        self._dialogue: Dialogue | None = None

    @property
    @abstractmethod
    def url(self) -> str:
        """Its address for Synchpoint."""

    @abstractmethod
    def client(self) -> Command:
        """Reads SQL, and prints rows with tabs between their values."""

    @abstractmethod
    def create(self) -> None:
        """Leaves it running."""

    def start(self) -> None:
        """A file needs nothing."""

    def stop(self, how: str = "crash") -> None:
        if self._dialogue:
            self._dialogue.close()
        self._dialogue = None

    def cpu_seconds(self) -> float:
        return 0

    def tidy(self) -> None:
        """Does now the housekeeping that would otherwise fall into a run."""

    def execute(self, script: str) -> str:
        return run(self.client(), script)

    def ask(self, query: str) -> str:
        self._dialogue = self._dialogue or Dialogue(self.client())
        return self._dialogue.ask(query)

    def digest(self, tables: list[str]) -> str:
        return self.digest_of("".join(f"SELECT '{name}', t.* FROM {name} t;\n" for name in tables))

    def digest_of(self, script: str) -> str:
        """Of every value of every row, whatever their order."""
        rows = PADDING.sub(r"\1", self.execute(script)).split("\n")
        return hashlib.sha256("\n".join(sorted(rows)).encode()).hexdigest()

    def equals(self, source: "Database", tables: list[str]) -> bool:
        return self.digest(tables) == source.digest(tables)

    def save(self) -> None:
        self.stop("stop")
        self.folder.rename(self._saved)

    def restore(self) -> None:
        self.remove()
        run(["cp", "--archive", "--reflink=never", str(self._saved), str(self.folder)])

    def remove(self) -> None:
        if self.folder.exists():
            self.stop()
            shutil.rmtree(self.folder)


class Server(Database):
    @property
    def port(self) -> str:
        return (self.folder / "port").read_text().strip()

    @abstractmethod
    def pid_file(self) -> Path:
        """Its first line is the main process."""

    def start(self) -> None:
        run([SERVER, "start", str(self.folder)])

    def stop(self, how: str = "crash") -> None:
        super().stop()
        run([SERVER, how, str(self.folder)])

    def cpu_seconds(self) -> float:
        return cpu_seconds(int(self.pid_file().read_text().split()[0]))


class Postgresql(Server):
    def __init__(self, folder: Path, wal_level: str = "replica") -> None:
        super().__init__(folder)
        self._wal_level = wal_level

    @property
    def url(self) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def client(self) -> Command:
        return ["psql", "-XAqt", "-F\t", "-Pnull=NULL", "-vON_ERROR_STOP=1", self.url]

    def pid_file(self) -> Path:
        return self.folder / "data" / "postmaster.pid"

    def tidy(self) -> None:
        self.execute("VACUUM ANALYZE;")

    def equals(self, source: "Database", tables: list[str]) -> bool:
        checksums = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {} t;\n"
        script = "".join(map(checksums.format, tables))
        return self.execute(script) == source.execute(script)

    def create(self) -> None:
        # The default retry interval would keep a subscription from starting for up to 5 s.
        settings = ["fsync=on", "full_page_writes=on", "wal_retrieve_retry_interval=10ms"]
        settings.append(f"wal_level={self._wal_level}")
        run([SERVER, "create", "postgresql", str(self.folder), *settings])
        self.start()


class Mariadb(Server):
    def __init__(self, folder: Path, binlog: bool = False) -> None:
        super().__init__(folder)
        self._binlog = binlog

    @property
    def url(self) -> str:
        return f"mariadb://root@127.0.0.1:{self.port}/bench"

    def client(self) -> Command:
        return self._client_without_database() + ["bench"]

    def _client_without_database(self) -> Command:
        return ["mariadb", "--no-defaults", "-BNn", "-h127.0.0.1", f"-P{self.port}", "-uroot"]

    def pid_file(self) -> Path:
        return self.folder / "pid"

    def create(self) -> None:
        # The server's own defaults, in place of the tests' quick ones.
        settings = ["innodb-flush-method=O_DIRECT", "innodb-flush-log-at-trx-commit=1"]
        settings += ["innodb-log-file-size=96M", "debug-no-sync=0", "skip-slave-start"]
        settings += ["sync-binlog=1"] if self._binlog else ["skip-log-bin", "server-id=2"]
        run([SERVER, "create", "mariadb", str(self.folder), *settings])
        self.start()
        run(self._client_without_database(), "SET sql_log_bin = 0; CREATE DATABASE bench;")


class Sqlite(Database):
    @property
    def url(self) -> str:
        return f"sqlite:{self.folder}/bench.db"

    def client(self) -> Command:
        options = ["-batch", "-bail", "-tabs", "-nullvalue", "NULL", "-cmd", ".timeout 10000"]
        return ["sqlite3", "-init", "/dev/null", *options, str(self.folder / "bench.db")]

    def create(self) -> None:
        self.folder.mkdir()
