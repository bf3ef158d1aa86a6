"""Call stacks and source locations."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# …/site-packages/jax/…   /usr/lib/python3.11/…   <frozen runpy>   pytorch/torch/_dynamo/…
_LIBRARY = re.compile(
    r"(?:site|dist)-packages/|/lib/python\d|^<(?:frozen|built-in|string)"
    r"|(?:^|/)(?:triton/(?:runtime|compiler|language|backends|testing|knobs)|tritonparse/structured_logging"
    r"|torch/(?:_\w+|nn|autograd|fx|utils|distributed|profiler|optim)|jax/_src)[/.]"
    # PyTorch's profiler cuts paths down to the package: `torch/functional.py`, `contextlib.py`.
    r"|^torch/|^(?:abc|contextlib|copy|dataclasses|enum|functools|inspect|queue|runpy|selectors|threading|typing"
    r"|warnings|weakref)\.py$|^(?:collections|importlib|logging|multiprocessing)/"
)


class Frame(NamedTuple):
    file: str
    line: int | None = None
    function: str = ""
    code: str = ""
    column: int | None = None

    @property
    def is_library(self) -> bool:
        return not self.file or _LIBRARY.search(self.file) is not None

    @property
    def file_and_line(self) -> str:
        """Return the file's name and the line, as in `train.py:17`."""
        return f"{self.file.rpartition('/')[2]}:{self.line}"


def innermost_user_frame(frames: Iterable[Frame]) -> Frame | None:
    """Return the last frame that is the user's, of frames that run from the outermost."""
    return next((frame for frame in reversed(list(frames)) if not frame.is_library), None)


def best_frame(frames: Sequence[Frame]) -> Frame | None:
    """Return the innermost frame that is the user's, or failing that the innermost."""
    return innermost_user_frame(frames) or (frames[-1] if frames else None)


class Stack(NamedTuple):
    title: str
    frames: tuple[Frame, ...]
    """Outermost first."""
    note: str = ""
    parts_at: int | None = None
    """Index of the first frame that sets this stack apart from those shown beside it."""
