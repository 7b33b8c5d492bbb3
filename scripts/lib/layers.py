"""Fails on an include that points upward. Each top-level folder lists its layers in layers.txt.

    layers.py FILE...      paths from the root of the checkout, which is the working folder
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

TOPS = ("common", "capture", "apply")


@cache
def layers(top: str) -> list[str]:
    lines = Path(top, "layers.txt").read_text().splitlines()
    return [line.split()[0] for line in lines if line and not line.startswith("#")]


def rank(file: Path) -> int | None:
    """The place of the file's folder in its list. Files beside the list are above all."""
    top, *folder = file.parent.parts
    if not folder:
        return len(layers(top))
    name = "engines/*" if engine(file) else "/".join(folder)
    return layers(top).index(name) if name in layers(top) else None


def engine(file: Path) -> str | None:
    folder = file.parent.parts[1:]
    return folder[1] if len(folder) == 2 and folder[0] == "engines" else None


def objection(file: Path, header: Path) -> str | None:
    top, its_top = file.parts[0], header.parts[0]
    if its_top not in (top, "common"):
        return f"{top}/ does not depend on {its_top}/"
    if engine(header) not in (None, engine(file)) and file.parent.name != "engines":
        return "only the registry, and the engine's own folders, may know an engine"
    if its_top == top and (rank(header) or 0) > (rank(file) or 0):
        return f"it points upward; see {top}/layers.txt"
    return None


def findings(file: Path) -> Iterator[str]:
    if rank(file) is None:
        yield f"{file}: its folder is no layer; add it to {file.parts[0]}/layers.txt"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        included = re.match(r'\s*#\s*include\s*["<]([^">]*\.[ch]pp)[">]', line)
        if not included:
            continue
        header = Path(included[1])
        if header.parts[0] in (*TOPS, "tests") and ".." not in header.parts:
            why = objection(file, header)
        else:
            why = "give its path from the root" if '"' in included[0] else None
        if why:
            yield f"{file}:{number}: may not include {header}: {why}"


def main() -> int:
    files = [Path(name) for name in sys.argv[1:]]
    found = [text for file in files if file.parts[0] in TOPS for text in findings(file)]
    for text in found:
        print(text)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
