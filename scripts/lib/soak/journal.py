"""What happened in a round, in order and in numbers, and what went wrong."""

import threading
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path


class Journal:
    def __init__(self, path: Path) -> None:
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self._file = path.open("w", buffering=1)
        self._lock = threading.Lock()

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def note(self, text: str) -> None:
        with self._lock:
            print(f"{datetime.now(timezone.utc):%T.%f}"[:-3], text, file=self._file)

    def count(self, name: str, number: int = 1) -> None:
        with self._lock:
            self.counts[name] += number

    def fault(self, text: str) -> None:
        self.note(f"FAULT {text}")
        self.faults.append(" ".join(text.split())[:600])
