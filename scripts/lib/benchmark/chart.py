"""The picture of the races against the engines' own replication."""

from pathlib import Path

LEFT = 250  # where the bars begin, in pixels as are the next
LONGEST_BAR = 420
BAR = 14
TOP = 52
KINDS = {"daemons": "#1f6fb5", "from cron": "#9cc3e4"}


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def bar(x: float, y: float, length: float, colour: str) -> str:
    size = f'width="{length:.0f}" height="{BAR - 1}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{colour}"/>'


class Chart:
    def __init__(self) -> None:
        self._speeds: dict[str, tuple[float, ...]] = {}

    def add(self, title: str, *speeds: float) -> None:
        """The speeds are in the order of KINDS."""
        self._speeds[title] = speeds

    def draw(self, file: Path) -> None:
        unit = LONGEST_BAR / max((max(speeds) for speeds in self._speeds.values()), default=1.0)
        parts = [text(12, 22, "Synchpoint's speed, where the engine's own replication is 1")]
        for number, (kind, colour) in enumerate(KINDS.items()):
            x = LEFT + 240 + number * 110
            parts += [bar(x, 11, BAR, colour), text(x + BAR + 5, 22, kind)]
        y = TOP
        for title, speeds in self._speeds.items():
            parts.append(text(LEFT - 10, y + BAR * len(speeds) / 2 + 4, title, "end"))
            for speed, colour in zip(speeds, KINDS.values()):
                parts.append(bar(LEFT, y, speed * unit, colour))
                parts.append(text(LEFT + speed * unit + 5, y + BAR - 3, f"{speed:.1f}"))
                y += BAR
            y += BAR
        parts.append(f'<path d="M{LEFT + unit:.0f} {TOP - 8}V{y - 6}" stroke="#c33"/>')
        parts.append(text(LEFT + unit, TOP - 12, "1", "middle"))
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + LONGEST_BAR + 50}" '
            f'height="{y}" font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
        file.write_text("\n".join(lines))
