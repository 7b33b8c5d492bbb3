"""Runs other programs, and tells what they cost."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

Command = list[str]


class BenchError(Exception):
    """The benchmark cannot go on, or its result would mean nothing."""


def run(command: Command, text: str = "") -> str:
    """Returns what the command prints, given `text` as its input."""
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(command[:8])} failed: {done.stderr.strip()}")
    return done.stdout


def wait_until(condition: Callable[[], bool], what: str, limit: float = 900) -> None:
    deadline = time.monotonic() + limit
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"waited {limit:.0f} s for {what}")
        time.sleep(0.01)


def cpu_seconds(pid: int) -> float:
    """Of a process and its children, living or not."""

    def ticks() -> list[int]:
        """Its own user and system time, then that of the children that it has reaped."""
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return [int(field) for field in fields[11:15]]

    try:
        # A child that is reaped during the count would be missed, so then we count again.
        while True:
            own = ticks()
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            living = sum(cpu_seconds(int(child)) for child in children)
            if ticks()[2:] == own[2:]:
                return sum(own) / os.sysconf("SC_CLK_TCK") + living
    except (FileNotFoundError, ProcessLookupError):
        return 0


class Program:
    """A Capture or an Apply in the background. Its costs are known once it has ended."""

    def __init__(self, command: Command, folder: Path) -> None:
        self.name = command[0]
        self.cpu_seconds = 0.0
        self.peak_megabytes = 0.0
        self._log = folder / f"program-{id(self)}.log"
        self._costs = self._log.with_suffix(".costs")
        # A child of ours would inherit our own peak memory, so GNU time stands between.
        timed = ["time", "--quiet", "--format=%U %S %M", f"--output={self._costs}", *command]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(timed, stdout=log, stderr=log, start_new_session=True)

    @property
    def pid(self) -> int:
        return self._process.pid

    def require_running(self) -> None:
        if self._process.poll() is not None:
            raise BenchError(f"{self.name} has ended: {self._log.read_text()}")

    def wait(self) -> None:
        if self._process.wait() != 0:
            raise BenchError(f"{self.name} failed: {self._log.read_text()}")
        user, system, kilobytes = map(float, self._costs.read_text().split())
        self.cpu_seconds = user + system
        self.peak_megabytes = kilobytes / 1024

    def stop(self) -> None:
        if self._process.poll() is None:
            os.killpg(self.pid, signal.SIGINT)  # which time ignores
        self.wait()


class Dialogue:
    """A database's own client, kept open for queries that give one line each."""

    def __init__(self, client: Command) -> None:
        self._process = subprocess.Popen(
            client, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def ask(self, query: str) -> str:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(query + ";\n")
        line = self._process.stdout.readline()
        if not line:
            raise BenchError(f"no answer to: {query}")
        return line.strip()

    def close(self) -> None:
        self._process.communicate()
