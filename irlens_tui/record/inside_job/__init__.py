"""The part of `record` that runs inside the user's job.

It needs only the standard library, and imports its own modules relatively, since the job's Python need not
have irlens-tui. It imports no framework: each hook waits until the job imports the module that it watches.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

FOLDER_VARIABLE = "IRLENS_RECORDING"
LIGHT_VARIABLE = "IRLENS_RECORDING_LIGHT"

_BEFORE_IMPORT = {"torch": "torch_hooks.prepare", "jax": "jax_hooks.prepare"}
_AFTER_IMPORT = {
    "torch._logging._internal": "torch_hooks.record_trace",
    "torch.fx.graph_module": "torch_hooks.watch_printed_graphs",
    "torch.fx.passes.graph_transform_observer": "torch_hooks.record_passes",
    "torch._inductor.custom_graph_pass": "torch_hooks.record_custom_passes",
    "torch._inductor.scheduler": "torch_hooks.record_fusion_reasons",
    "triton.compiler.compiler": "triton_hooks.record_kernels",
    "jax._src.compiler": "jax_hooks.record_modules",
}
"""For a module of a framework, the function here that is given it once it has been imported."""


def start() -> None:
    if FOLDER_VARIABLE in os.environ:
        sys.meta_path.insert(0, _ImportWatcher(dict(os.environ)))


class _ImportWatcher:
    """Lets the other finders find each module, and calls a hook around the import of the watched ones."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._folder = environment[FOLDER_VARIABLE]
        self._is_light = LIGHT_VARIABLE in environment

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _BEFORE_IMPORT and name not in _AFTER_IMPORT:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return spec
        assert spec.loader is not None
        execute = spec.loader.exec_module

        def execute_with_hooks(module: ModuleType) -> None:
            # One loader can serve several modules, as that of a zip file does.
            is_watched = module.__name__ == name
            if is_watched and name in _BEFORE_IMPORT:
                self._call(_BEFORE_IMPORT[name], module)
            execute(module)
            if is_watched and name in _AFTER_IMPORT:
                self._call(_AFTER_IMPORT[name], module)

        vars(spec.loader)["exec_module"] = execute_with_hooks
        return spec

    def _call(self, hook: str, module: ModuleType) -> None:
        recorder = importlib.import_module(".recorder", __name__).recorder_for(self._folder, self._is_light)
        module_name, _, function = hook.partition(".")
        with recorder.guard(f"watching {module.__name__}"):
            getattr(importlib.import_module(f".{module_name}", __name__), function)(recorder, module)
