"""Starts the recorder in each Python process of a job, then runs the `sitecustomize` that this one hides.

`irlens-tui record` puts this folder on PYTHONPATH. It holds nothing else, so it hides no module of the job.
"""

import importlib.machinery
import importlib.util
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_OLDEST_PYTHON = (3, 10)
"""A job can also start an older one, such as the system's, which is then left alone."""
_PACKAGE = "_irlens_tui_recorder"
"""The job's Python need not have irlens-tui, so the folder above is loaded as a package of its own."""


def _run(spec: "importlib.machinery.ModuleSpec | None") -> None:
    if spec is not None and spec.loader is not None:
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
try:
    if sys.version_info >= _OLDEST_PYTHON:
        _run(importlib.util.spec_from_file_location(_PACKAGE, os.path.join(_HERE, "..", "__init__.py")))
        sys.modules[_PACKAGE].start()
finally:
    _run(importlib.machinery.PathFinder.find_spec("sitecustomize"))
