"""Has XLA dump each module that JAX compiles.

The dump is asked for in each compile's options, and not in XLA_FLAGS, which the job may assign at any time.
"""

import os
import sys
from functools import wraps
from typing import Any

from .recorder import Recorder


def prepare(recorder: Recorder, jax: Any) -> None:
    if recorder.with_passes:  # A hit in the persistent cache runs no passes.
        recorder.set_variable("JAX_ENABLE_COMPILATION_CACHE", "false")


def record_modules(recorder: Recorder, compiler: Any) -> None:
    get_compile_options = compiler.get_compile_options

    @wraps(get_compile_options)
    def with_dump(*args: Any, **kwargs: Any) -> Any:
        options = get_compile_options(*args, **kwargs)
        with recorder.guard("recording an XLA module"):
            _ask_for_dump(recorder, options.executable_build_options.debug_options)
        return options

    compiler.get_compile_options = with_dump


def _ask_for_dump(recorder: Recorder, debug_options: Any) -> None:
    recorder.note_compile()
    if recorder.with_passes:  # The job may have switched its cache on again.
        sys.modules["jax"].config.update("jax_enable_compilation_cache", False)
    if debug_options.xla_dump_to:
        recorder.note_own_dump(os.path.abspath(debug_options.xla_dump_to))
    elif recorder.has_room():
        debug_options.xla_dump_to = recorder.own_folder("xla")
        if recorder.with_passes:
            debug_options.xla_dump_hlo_pass_re = ".*"
