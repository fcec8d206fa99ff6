"""Makes the first fit start sooner. Nothing here bears on the statistics.

numba turns every function into machine code of its own, and then again as part of each caller. The
sampler's inner functions only ever run as parts of an outer one, so their own copies are wasted
work. numba has no setting to skip them, so this reaches into its ``core.codegen``.
"""

from types import SimpleNamespace

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

NEWEST_TRIED = (0, 68)  # a later numba compiles in its usual, slower way
IN_PARTS = numba.version_info.short <= NEWEST_TRIED


class Part(JITCodeLibrary):
    """A function that is kept ready for its callers, but is neither optimised nor loaded."""

    codegen = SimpleNamespace(set_env=lambda *_: None)  # numba would write to the loaded copy

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class PartCompiler(Compiler):
    def define_pipelines(self) -> list:
        state = self.state
        if IN_PARTS:
            state.library = Part(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()
