"""How the sampler is compiled with numba, and kept on disk."""

import gc
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event

from dare_teach.engines.gibbs.parts import IN_PARTS, PartCompiler

# Only compiled code calls these functions, and they make no arrays. So numba can leave out its
# wrappers and its counting of references, which would double the time that compiling takes.
_INNER: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
    # A process that has just compiled would otherwise run its first copy of each function, and a
    # later process the copy on disk. Those round differently, and a seed would not fix the draws.
    "forceinline": True,
}
_REORDER = {"reassoc", "contract", "arcp", "nsz"}
jit = njit(**_INNER, pipeline_class=PartCompiler)
# For loops that work on many numbers at once:
fast = njit(**_INNER, pipeline_class=PartCompiler, fastmath=_REORDER)
# For a long function with several callers. As a part, it has no first copy to fear.
_SHARED: dict[str, Any] = _INNER | {"forceinline": not IN_PARTS}
one_copy = njit(**_SHARED, pipeline_class=PartCompiler)


def on_disk(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. It lets other threads run, and is cached."""
    # numba's cache watches the function's own file alone. A name made from all the source in this
    # folder makes it watch the rest.
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ += "_" + hashlib.sha256(source).hexdigest()[:12]
    options: dict[str, Any] = _INNER | {
        "nogil": True,
        "no_cpython_wrapper": False,
        "fastmath": _REORDER,
    }
    try:
        return njit(**options, cache=True)(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        return njit(**options)(function)


class CompileNotice(event.Listener):
    """Says, once, why the first fit is slow to start, and shortens that wait.

    Compiling makes millions of small objects, and Python's search for garbage among them would
    take seconds. So that search is put off until the outermost function is done.
    """

    def __init__(self, wanted: bool) -> None:
        self.wanted = wanted
        self.was_collecting: list[bool] = []  # for each function that is being compiled

    def on_start(self, _: event.Event) -> None:
        if self.wanted:
            print("Compiling the sampler. This first run takes longer.", file=sys.stderr)
        self.wanted = False
        self.was_collecting.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: event.Event) -> None:
        if self.was_collecting and self.was_collecting.pop():
            gc.enable()
