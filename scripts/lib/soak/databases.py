"""Private databases of each engine, and the SQL in which they differ."""

import sqlite3
import subprocess
import threading
from abc import ABC, abstractmethod
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psycopg2
import pymysql

SCRIPTS = Path(__file__).parents[2]
LOCK_SECONDS = 20

Row = tuple[str | None, ...]


class SqlError(Exception):
    """Any driver's error."""


class Session:
    """Commits each statement by itself, and connects again after close()."""

    def __init__(self, database: "Database") -> None:
        self._database = database
        self._connection: Any = None

    def __call__(self, sql: str) -> list[Row]:
        try:
            self._connection = self._connection or self._database.connect()
            with closing(self._connection.cursor()) as cursor:
                cursor.execute(sql)
                rows = cursor.fetchall() if cursor.description else []
        except (psycopg2.Error, pymysql.Error, sqlite3.Error) as error:
            raise SqlError(f"{str(error).strip()} ({sql[:100]})") from error
        return [tuple(None if value is None else str(value) for value in row) for row in rows]

    def close(self) -> None:
        if self._connection:
            with suppress(pymysql.Error):
                self._connection.close()
        self._connection = None


class Server:
    def __init__(self, engine: str, folder: Path) -> None:
        self.engine = engine
        self._folder = folder
        self.no_crash = threading.Lock()  # while it is held

    def _order(self, *words: str | Path) -> None:
        subprocess.run([SCRIPTS / "lib" / "server", *words, self._folder], check=True)

    @property
    def port(self) -> int:
        return int((self._folder / "port").read_text())

    def create(self) -> None:
        self._order("create", self.engine)
        self.start()

    def start(self) -> None:
        self._order("start")

    def crash(self) -> None:
        with self.no_crash:
            self._order("crash")


class Database(ABC):
    engine: str
    control = ""  # what the names of the control tables begin with
    begin = "BEGIN"
    replace = "REPLACE"  # an insert that may push a row out
    long_text = "text"

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    @abstractmethod
    def url(self) -> str:
        """Its address for Synchpoint."""

    @abstractmethod
    def connect(self) -> Any:
        """A connection of the engine's driver."""

    @abstractmethod
    def all_tables(self) -> list[str]:
        """With Synchpoint's own, and without partitions."""

    @abstractmethod
    def columns(self, table: str) -> list[str]:
        """In their order."""

    @abstractmethod
    def rewrite(self, table: str) -> str:
        """Moves the rows and changes none."""

    def truncate(self, table: str) -> str:
        return f"TRUNCATE TABLE {table}"

    def query(self, *statements: str) -> list[Row]:
        """The rows of the last."""
        with closing(Session(self)) as session:
            return [session(sql) for sql in statements][-1]

    def values(self, sql: str) -> list[str]:
        return [str(row[0]) for row in self.query(sql)]

    def tables(self) -> list[str]:
        return [name for name in self.all_tables() if not name.startswith(("ibmsnap_", "sqlite_"))]


class Sqlite(Database):
    engine = "sqlite"
    begin = "BEGIN IMMEDIATE"

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name)
        self._path = folder / f"{name}.db"

    @property
    def url(self) -> str:
        return f"sqlite:{self._path}"

    def connect(self) -> Any:
        connection = sqlite3.connect(self._path, timeout=LOCK_SECONDS, isolation_level=None)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF")
        return connection

    def all_tables(self) -> list[str]:
        return self.values("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1")

    def columns(self, table: str) -> list[str]:
        return self.values(f"SELECT name FROM pragma_table_info('{table}')")

    def rewrite(self, table: str) -> str:
        return "VACUUM"

    def truncate(self, table: str) -> str:
        return f"DELETE FROM {table}"


class ServerDatabase(Database):
    """Its table `visit` has a partition for each day, visit_N."""

    def __init__(self, name: str, server: Server) -> None:
        super().__init__(name)
        self.engine = server.engine
        self.server = server

    def create(self) -> None:
        with closing(self.connect_to(None)) as connection:
            connection.cursor().execute(f"CREATE DATABASE {self.name}")

    def connect(self) -> Any:
        return self.connect_to(self.name)

    @abstractmethod
    def connect_to(self, database: str | None) -> Any:
        """Without a name, to any."""

    @abstractmethod
    def retype(self, table: str, column: str, new_type: str) -> str:
        """Converts the values."""

    @abstractmethod
    def partition_visits(self, create_table: str) -> list[str]:
        """Creates the table, with day 0."""

    @abstractmethod
    def add_day(self, day: int) -> str:
        """After the last."""

    @abstractmethod
    def drop_day(self, day: int) -> str:
        """With its rows."""

    @abstractmethod
    def truncate_day(self, day: int) -> str:
        """Leaves the partition."""

    @abstractmethod
    def days(self) -> list[int]:
        """In order."""


class Postgresql(ServerDatabase):
    control = "asn."
    replace = "INSERT"
    login = "postgres"  # the programs'

    @property
    def url(self) -> str:
        return f"postgresql://{self.login}@127.0.0.1:{self.server.port}/{self.name}"

    def connect_to(self, database: str | None) -> Any:
        connection = psycopg2.connect(
            host="127.0.0.1", port=self.server.port, user="postgres", dbname=database or "postgres",
            options=f"-c lock_timeout={LOCK_SECONDS}s",
        )
        connection.autocommit = True
        return connection

    def all_tables(self) -> list[str]:
        return self.values(
            "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition AND "
            "(relnamespace = 'public'::regnamespace OR relname LIKE 'ibmsnap%') ORDER BY 1"
        )

    def columns(self, table: str) -> list[str]:
        return self.values(
            f"SELECT attname FROM pg_attribute WHERE attrelid = '{table}'::regclass "
            "AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        )

    def rewrite(self, table: str) -> str:
        return f"VACUUM FULL {table}"

    def retype(self, table: str, column: str, new_type: str) -> str:
        return (
            f"ALTER TABLE {table} ALTER {column} DROP DEFAULT, "
            f"ALTER {column} TYPE {new_type} USING {column}::{new_type}"
        )

    def partition_visits(self, create_table: str) -> list[str]:
        return [f"{create_table} PARTITION BY LIST (day)", self.add_day(0)]

    def add_day(self, day: int) -> str:
        return f"CREATE TABLE visit_{day} PARTITION OF visit FOR VALUES IN ({day})"

    def drop_day(self, day: int) -> str:
        return f"DROP TABLE visit_{day}"

    def truncate_day(self, day: int) -> str:
        return f"TRUNCATE visit_{day}"

    def days(self) -> list[int]:
        return day_numbers(
            self.values("SELECT relname FROM pg_class WHERE relkind = 'r' AND relispartition")
        )


class Mariadb(ServerDatabase):
    """Or MySQL."""

    long_text = "mediumtext"

    @property
    def url(self) -> str:
        return f"{self.engine}://root@127.0.0.1:{self.server.port}/{self.name}"

    def connect_to(self, database: str | None) -> Any:
        limits = [f"{prefix}lock_wait_timeout = {LOCK_SECONDS}" for prefix in ("", "innodb_")]
        return pymysql.connect(
            host="127.0.0.1", port=self.server.port, user="root", database=database,
            charset="utf8mb4", autocommit=True, init_command="SET " + ", ".join(limits),
        )

    def all_tables(self) -> list[str]:
        return self.values("SHOW TABLES")

    def columns(self, table: str) -> list[str]:
        return self.values(f"SHOW COLUMNS FROM {table}")

    def rewrite(self, table: str) -> str:
        return f"OPTIMIZE TABLE {table}"

    def retype(self, table: str, column: str, new_type: str) -> str:
        return f"ALTER TABLE {table} MODIFY {column} {new_type}"

    def partition_visits(self, create_table: str) -> list[str]:
        return [f"{create_table} PARTITION BY RANGE (day) ({self._partition(0)})"]

    def _partition(self, day: int) -> str:
        return f"PARTITION visit_{day} VALUES LESS THAN ({day + 1})"

    def add_day(self, day: int) -> str:
        return f"ALTER TABLE visit ADD PARTITION ({self._partition(day)})"

    def drop_day(self, day: int) -> str:
        return f"ALTER TABLE visit DROP PARTITION visit_{day}"

    def truncate_day(self, day: int) -> str:
        return f"ALTER TABLE visit TRUNCATE PARTITION visit_{day}"

    def days(self) -> list[int]:
        return day_numbers(self.values(
            "SELECT partition_name FROM information_schema.partitions "
            "WHERE table_schema = database() AND table_name = 'visit'"
        ))


def day_numbers(partitions: list[str]) -> list[int]:
    return sorted(int(name.removeprefix("visit_")) for name in partitions)
