"""Keeps Capture and Apply running, and kills them and the servers."""

import subprocess
from pathlib import Path

from .actor import Actor, Stage
from .commands import HUNG_SECONDS, TRY_LATER
from .shop import Shop


def launch(command: list[str], log: Path) -> "subprocess.Popen[bytes]":
    with log.open("a") as output:
        return subprocess.Popen([*command, "--log-level", "info"], stdout=output, stderr=output)


class Program(Actor):
    """A Capture or an Apply, as a daemon or from cron, that is started again and again."""

    # How each life ends.
    WEIGHTS = {"kill_program": 30, "terminate_program": 1, "leave_program": 1}
    MEAN_PAUSE = 0.03
    STOP_SECONDS = 5  # as promised for SIGTERM

    def __init__(self, stage: Stage, command: list[str], log: Path) -> None:
        super().__init__(stage, log.stem)
        self._log = log
        self._is_daemon = self.chance(0.6)
        self._command = command if self._is_daemon else [*command, "--once"]

    def step(self) -> None:
        with launch(self._command, self._log) as self._process:
            self.act()
            if self._process.poll() is None:
                self._process.kill()

    def _lives_for(self, seconds: float) -> bool:
        try:
            code = self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            return True
        # Its last life's session may still hold its lock.
        if code < 0 or (self._is_daemon and code != TRY_LATER):
            last_words = self._log.read_text(errors="replace")[-400:]
            self.journal.fault(f"{self._log.stem} ended by itself with {code}: {last_words}")
        return False

    def kill_program(self) -> None:
        if self._lives_for(self.some_time(0.15, 4)):
            self._process.kill()
            self.journal.note(f"killed {self._log.stem}")
            self.journal.count("programs killed", self._process.wait() < 0)

    def terminate_program(self) -> None:
        if self._lives_for(self.some_time(0.15, 4)):
            self._terminate()

    def leave_program(self) -> None:
        """Long enough for any refresh."""
        if self._is_daemon:
            if self._lives_for(8):
                self._terminate()
        elif self._lives_for(HUNG_SECONDS):
            self.journal.fault(f"{self._log.stem} --once hung")

    def _terminate(self) -> None:
        self._process.terminate()
        self.journal.note(f"terminated {self._log.stem}")
        try:
            self._process.wait(self.STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.journal.fault(f"{self._log.stem} outlived SIGTERM by {self.STOP_SECONDS} s")


class PowerCuts(Actor):
    WEIGHTS = {"crash_server": 1}
    MEAN_PAUSE = 25

    def __init__(self, stage: Stage, shop: Shop) -> None:
        super().__init__(stage, "power cuts")
        self._servers = shop.servers

    def crash_server(self) -> None:
        server = self.random.choice(self._servers)
        self.journal.note(f"crashing server {self._servers.index(server)}, {server.engine}")
        server.crash()
        server.start()
        self.journal.note(f"{server.engine} is back")
