"""One who does things at random, in a thread of their own, until the round ends."""

import math
import random
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from .journal import Journal


@dataclass(frozen=True)
class Stage:
    """What the actors of a round share."""

    seed: int
    without: set[str]
    journal: Journal
    ended: threading.Event


class Impossible(Exception):
    """The action cannot be done with this engine, or just now."""


class Actor:
    # The names of its methods that are actions, and how often each is chosen.
    WEIGHTS: ClassVar[dict[str, float]] = {}
    MEAN_PAUSE: ClassVar[float] = 0

    def __init__(self, stage: Stage, name: str) -> None:
        self.stage = stage
        self.journal = stage.journal
        # The seed fixes each actor's choices, but not how they interleave.
        self.random = random.Random(f"{stage.seed} {name}")

    def play(self) -> None:
        while not self.stage.ended.wait(self.random.expovariate(1) * self.MEAN_PAUSE):
            self.step()

    def step(self) -> None:
        self.act()

    def act(self) -> None:
        """Does one action, and counts it unless it throws."""
        names = [name for name in self.WEIGHTS if name not in self.stage.without]
        if not names:
            return
        [name] = self.random.choices(names, [self.WEIGHTS[name] for name in names])
        action: Callable[[], None] = getattr(self, name)
        try:
            action()
        except Impossible:
            return
        self.journal.count(name)

    def below(self, limit: int) -> int:
        return self.random.randrange(limit)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def some_time(self, least: float, most: float) -> float:
        """As often a tenth of the most as a hundredth."""
        return math.exp(self.random.uniform(math.log(least), math.log(most)))
