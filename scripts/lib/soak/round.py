"""One round: set up, let all actors loose, let the targets catch up, and compare."""

import threading
import time
import traceback
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from .actor import Actor, Stage
from .application import Cashier, Clerk
from .checks import Audit, Reader
from .commands import run_command
from .dba import Dba, accept_gap_in_visits
from .journal import Journal
from .migrations import Migrations
from .programs import PowerCuts, Program, launch
from .shop import CLERKS, Shop, apply, capture

ACTORS: list[type[Actor]] = [Clerk, Cashier, Migrations, Dba, Program, PowerCuts]
ACTIONS = ["kill_command", *(name for actor in ACTORS for name in actor.WEIGHTS)]


class Stuck(Exception):
    """The round cannot go on."""


class Round:
    def __init__(self, shop: Shop, stage: Stage, folder: Path) -> None:
        self._shop = shop
        self._stage = stage
        self._journal = stage.journal
        self._folder = folder
        self._cashiers = [Cashier(stage, at, n * 10**6) for n, at in enumerate(shop.captured)]

    def _insist(self, command: list[str]) -> None:
        """A few tries, since a killed program's session may linger, or a gap need accepting."""
        for _ in range(4):
            outcome = run_command(self._journal, command)
            if outcome.code == 0:
                return
            accept_gap_in_visits(self._shop, self._journal)
            time.sleep(0.5)
        raise Stuck(f"{' '.join(command)} exits {outcome.code}: {outcome.output[-600:]}")

    @contextmanager
    def _capturing(self, index: int) -> Iterator[None]:
        source = self._shop.captured[index]
        self._insist(capture("run", source, "--once"))
        with launch(capture("run", source), self._folder / f"capture-{source.name}.log") as daemon:
            try:
                yield
            finally:
                daemon.terminate()

    def _catch_up(self) -> None:
        with self._capturing(1) if self._shop.has_replica else nullcontext():
            for target in self._shop.targets:
                self._insist(apply("run", target, "--once", "--catch-up", "--wait", "20"))

    def set_up(self) -> None:
        shop = self._shop
        self._journal.note(f"histories at {shop.archive.name}; the till is {shop.till.engine}")
        self._journal.count("rounds with enforced foreign keys", shop.tied_copy is not None)
        self._insist(shop.register_all())
        with self._capturing(0):
            for command in [*shop.subscribe_copies(), *shop.subscribe_others()]:
                self._insist(command)
            self._catch_up()
        shop.tie_copy()

    def _actors(self) -> Iterator[Actor]:
        shop, stage = self._shop, self._stage
        yield from (Clerk(stage, shop, number) for number in range(CLERKS))
        yield from self._cashiers
        yield from (Reader(stage, copy) for copy in shop.copies)
        yield from (Migrations(stage, shop), Dba(stage, shop), PowerCuts(stage, shop))
        for source in shop.captured:
            log = self._folder / f"capture-{source.name}.log"
            yield Program(stage, capture("run", source), log)
        for target in shop.targets:
            yield Program(stage, apply("run", target), self._folder / f"apply-{target.name}.log")

    def _play(self, actor: Actor) -> None:
        try:
            actor.play()
        except Exception:
            self._journal.fault(f"the soak itself failed: {traceback.format_exc(-3)}")

    def storm(self, seconds: int) -> None:
        threads = [threading.Thread(target=self._play, args=[actor]) for actor in self._actors()]
        try:
            for thread in threads:
                thread.start()
            time.sleep(seconds)
        finally:
            self._stage.ended.set()
            for thread in threads:
                thread.join()

    def settle(self) -> None:
        shop = self._shop
        self._journal.note("settling")
        with self._capturing(0):
            for command in [shop.register_all(), *shop.subscribe_copies()]:
                self._insist(command)
            for target in shop.targets:
                for name in target.values(
                    f"SELECT DISTINCT set_name FROM {target.control}ibmsnap_subs_membr "
                    "WHERE member_state = 'P'"
                ):
                    self._insist(apply("resume", target, "--set", name))
            self._catch_up()

    def audit(self) -> None:
        audit = Audit(self._shop, self._journal)
        audit.check_copies()
        audit.check_histories()
        audit.check_till({sale for cashier in self._cashiers for sale in cashier.sales})
        audit.check_tidiness()


def play_round(
    engine: str, seed: int, options: Namespace, folder: Path, journal: Journal
) -> None:
    with ExitStack() as cleanup:
        stage = Stage(seed, options.without, journal, threading.Event())
        this = Round(Shop(engine, seed, folder, cleanup, options.distribution), stage, folder)
        try:
            this.set_up()
            this.storm(options.seconds)
            this.settle()
            this.audit()
        except Stuck as stuck:
            journal.fault(str(stuck))
