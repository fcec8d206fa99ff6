"""What the engines share: chains side by side on threads, under one progress bar."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from functools import partial
from threading import Event, RLock

import numpy as np
from tqdm import tqdm

from dare_teach.engines import Values

# This takes one step of a chain, and returns a draw. It is told whether this is warm-up.
type Stepper = Callable[[bool], Values]


class Bar(tqdm):
    """Chains are threads. tqdm's own lock is for processes, and starts one to watch over it."""


Bar.set_lock(RLock())


def progress_bar(steps: int, shown: bool) -> tqdm:
    """A bar that clears itself. A log file hears only of long fits, and seldom."""
    notebook = "ipykernel" in sys.modules
    logged = shown and not (notebook or sys.stderr.isatty())
    return Bar(
        total=steps,
        desc="Sampling",
        unit=" steps",
        disable=not shown,
        leave=False,
        file=sys.stdout if notebook else sys.stderr,  # a notebook paints stderr red
        delay=20 if logged else 0,
        mininterval=20 if logged else 0.1,
    )


class Threads:
    """Runs jobs at once, which works because compiled code lets go of Python's lock."""

    def __init__(self, how_many: int | None, bar: tqdm) -> None:
        self.how_many = how_many
        self.bar = bar
        self.stopped = Event()
        self.steps_done = 0

    def tick(self, steps: int = 1) -> None:
        """Jobs report their progress here, and are ended here after Ctrl-C or an error."""
        if self.stopped.is_set():
            raise CancelledError
        self.steps_done += steps

    def run[T](self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Wait for the jobs' results. Windows notices Ctrl-C only between short waits."""
        with ThreadPoolExecutor(self.how_many) as pool:
            try:
                futures = [pool.submit(job) for job in jobs]
                running = set(futures)
                while running:
                    finished, running = wait(running, timeout=0.2, return_when=FIRST_EXCEPTION)
                    for future in finished:
                        future.result()  # raises the job's error, if it had one
                    self.bar.update(self.steps_done - self.bar.n)
            except BaseException:
                self.stopped.set()
                raise
        return [future.result() for future in futures]


def run_chains(steppers: Sequence[Stepper], tune: int, draws: int, progress: bool) -> Values:
    """Warm each chain up, and then keep its draws."""

    def follow(step: Stepper) -> Values:
        for _ in range(tune):
            step(True)
            threads.tick()
        kept = []
        for _ in range(draws):
            kept.append(step(False))
            threads.tick()
        return stack(kept)

    with progress_bar(len(steppers) * (tune + draws), progress) as bar:
        threads = Threads(len(steppers), bar)
        return stack(threads.run([partial(follow, step) for step in steppers]))


def stack(parts: list[Values]) -> Values:
    """Join arrays along a new first axis: draws into a chain, or chains into a run."""
    return {name: np.stack([part[name] for part in parts]) for name in parts[0]}
