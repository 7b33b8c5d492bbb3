"""The contenders: how each is set up, started and stopped."""

from abc import ABC, abstractmethod

from .databases import Database, Server
from .processes import BenchError, Command, Program, run, wait_until


class Replicator(ABC):
    def __init__(self, source: Server, targets: list[Database]) -> None:
        self.source = source
        self.targets = targets
        self.programs: list[Program] = []

    @abstractmethod
    def define(self, tables: list[str]) -> None:
        """Does all that comes before the first copy."""

    @abstractmethod
    def copy(self) -> None:
        """Returns once the targets show the first copy."""

    @abstractmethod
    def start(self) -> None:
        """Sets it to work on the source's changes."""

    @abstractmethod
    def stop(self) -> None:
        """Harmless if it is not running."""

    def require_running(self) -> None:
        """Raises BenchError if waiting is of no use."""

    def settle(self) -> None:
        """Does the work that it has put off."""


class Nothing(Replicator):
    """The source by itself."""

    def define(self, tables: list[str]) -> None:
        pass

    def copy(self) -> None:
        pass

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass


class Daemons(Replicator):
    """Synchpoint with its default settings: one Capture, and an Apply for each target."""

    def _capture(self, *words: str) -> Command:
        return ["synchpoint-capture", *words, "--source", self.source.url]

    def _launch(self, command: Command) -> Program:
        self.programs.append(Program(command, self.source.folder))
        return self.programs[-1]

    def _launch_applies(self, *flags: str) -> list[Program]:
        apply = ["synchpoint-apply", "run", *flags, "--target"]
        return [self._launch([*apply, target.url]) for target in self.targets]

    def subscribe(self, tables: list[str], *flags: str) -> None:
        run(self._capture("register", *tables))
        for target in self.targets:
            ends = ["--source", self.source.url, "--target", target.url]
            run(["synchpoint-apply", "subscribe", *ends, "--set", "bench", *tables, *flags])

    def define(self, tables: list[str]) -> None:
        self.subscribe(tables)
        run(self._capture("run", "--once"))

    def copy(self) -> None:
        for apply in self._launch_applies("--once"):
            apply.wait()

    def command(self, *words: str) -> None:
        """Runs one of Apply's other commands on each target, to its end."""
        for target in self.targets:
            self._launch(["synchpoint-apply", *words, "--target", target.url]).wait()

    def start(self) -> None:
        self._launch(self._capture("run"))
        self._launch_applies()

    def stop(self) -> None:
        for program in reversed(self.programs):
            program.stop()

    def require_running(self) -> None:
        for program in self.programs:
            program.require_running()

    def settle(self) -> None:
        self.stop()
        run(self._capture("run", "--once"))  # which ends by pruning


class CaptureAlone(Daemons):
    """With no set to hold its rows."""

    def start(self) -> None:
        self.source.execute("DELETE FROM asn.ibmsnap_pruncntl; DELETE FROM asn.ibmsnap_prune_set;")
        super().start()


class Distributed(Daemons):
    """With its first target for a distribution database."""

    def _ends(self) -> Command:
        return ["--source", self.source.url, "--distribution", self.targets[0].url]

    def _capture(self, *words: str) -> Command:
        return ["synchpoint-capture", *words, *self._ends()]

    def start(self) -> None:
        run(self._capture("distribute"))
        self._launch(self._capture("run"))
        self._launch_applies(*self._ends())


class Cron(Daemons):
    """The same as a cron line runs it: Capture to the end of the log, and then Apply."""

    def start(self) -> None:
        self._launch(self._capture("run", "--once")).wait()
        self.copy()

    def require_running(self) -> None:
        """They have ended, and well."""


class BuiltIn(Replicator):
    """PostgreSQL's logical replication, with a subscription for each target."""

    def _alter(self, action: str) -> None:
        for target in self.targets:
            target.ask(f"ALTER SUBSCRIPTION {target.folder.name} {action}; SELECT 1")

    def _await(self, condition: str, what: str) -> None:
        wait_until(lambda: all(t.ask(f"SELECT {condition}") == "t" for t in self.targets), what)

    def define(self, tables: list[str]) -> None:
        self.source.execute(f"CREATE PUBLICATION peer FOR TABLE {', '.join(tables)};")
        only = [f"--table={table}" for table in tables]
        schema = run(["pg_dump", "--schema-only", "--no-publications", *only, self.source.url])
        for target in self.targets:
            target.execute(schema)
            target.execute(
                f"CREATE SUBSCRIPTION {target.folder.name} CONNECTION '{self.source.url}' "
                "PUBLICATION peer WITH (binary = true, enabled = false);"
            )

    def copy(self) -> None:
        self.start()
        copied = "bool_and(srsubstate IN ('f', 's', 'r')) FROM pg_subscription_rel"
        self._await(copied, "the table sync")

    def start(self) -> None:
        self._alter("ENABLE")

    def stop(self) -> None:
        self._alter("DISABLE")
        self._await("count(pid) = 0 FROM pg_stat_subscription", "the workers' end")


class BuiltInWithMemory(BuiltIn):
    """With the memory for decoding that Capture gives its own session."""

    def start(self) -> None:
        setting = "logical_decoding_work_mem = '256MB'"
        self.source.ask(f"ALTER SYSTEM SET {setting}; SELECT pg_reload_conf()")
        super().start()


class Replica(Replicator):
    """MariaDB's own replication, with its default settings."""

    def define(self, tables: list[str]) -> None:
        for target in self.targets:
            target.execute(
                f"CHANGE MASTER TO master_host = '127.0.0.1', master_port = {self.source.port}, "
                "master_user = 'root';"
            )

    def copy(self) -> None:
        """The source's log goes back to its first table."""
        self.start()
        end = self.source.ask("SELECT @@gtid_binlog_pos")
        for target in self.targets:
            if target.ask(f"SELECT master_gtid_wait('{end}', 900)") != "0":
                raise BenchError("the replica did not catch up")

    def start(self) -> None:
        for target in self.targets:
            target.ask("START SLAVE; SELECT 1")

    def stop(self) -> None:
        for target in self.targets:
            target.ask("STOP SLAVE; SELECT 1")


def tuned_replica(appliers: int) -> type[Replicator]:
    class TunedReplica(Replica):
        """With parallel appliers, and without waiting for the disk at a commit."""

        def start(self) -> None:
            settings = [
                f"slave_parallel_threads = {appliers if appliers > 1 else 0}",
                "slave_parallel_mode = optimistic",
                "slave_parallel_max_queued = 16777216",
                "innodb_flush_log_at_trx_commit = 0",
                "sync_relay_log = 0",
                "sync_relay_log_info = 0",
                "sync_master_info = 0",
            ]
            for target in self.targets:
                target.ask("".join(f"SET GLOBAL {each}; " for each in settings) + "SELECT 1")
            super().start()

    return TunedReplica
