"""Runs one of Synchpoint's commands to its end, or to a kill."""

import subprocess
from dataclasses import dataclass

from .journal import Journal

TRY_LATER = 75
HUNG_SECONDS = 90


@dataclass(frozen=True)
class Outcome:
    code: int  # a signal's number, negated
    output: str


def run_command(journal: Journal, command: list[str], kill_after: float | None = None) -> Outcome:
    words = " ".join(command)
    journal.note(words)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        try:
            output, _ = process.communicate(timeout=kill_after or HUNG_SECONDS)
            if process.returncode < 0:
                journal.fault(f"{words} died of signal {-process.returncode}: {output}")
        except subprocess.TimeoutExpired:
            process.kill()
            output, _ = process.communicate()
            if not kill_after:
                journal.fault(f"{words} hung: {output}")
            elif process.returncode < 0:
                journal.count("commands killed")
    journal.note(f"{command[1]} exited {process.returncode}: {output.strip()[-2000:]}")
    return Outcome(process.returncode, output)
