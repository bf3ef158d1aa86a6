"""A kernel's stages as steps, in pipeline order."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial

from irlens_tui.model.node import Node, StepInput
from irlens_tui.model.text import LazyText, Text

STAGE_DIALECTS = {
    "source": "mlir",
    "ttir": "mlir",
    "glir": "mlir",
    "ttgir": "mlir",
    "ttadapter": "mlir",
    "bcmlir": "mlir",
    "llir": "llvm",
    "ptx": "ptx",
    "amdgcn": "amdgcn",
    "sass": "sass",
}
PYTHON = "python"
METADATA = "metadata"
_PIPELINE = (PYTHON, *STAGE_DIALECTS)
REPLAY_ORDER = _PIPELINE.index("ttir") + 0.5
"""The passes of a replay stand between the ttir and the ttgir."""


def stage_nodes(kernel: Hashable, texts: Mapping[str, LazyText | str]) -> Iterator[Node]:
    """Yield a node for each stage. For a stage that was not recorded, `texts` holds the reason."""
    known = [stage for stage in _PIPELINE if stage in texts]
    previous: Hashable | None = None
    for stage in [*known, *(stage for stage in texts if stage not in known)]:
        text = texts[stage]
        key = (kernel, stage)
        if stage == "sass" and callable(text) and callable(ptx := texts.get("ptx")):
            text = partial(_with_ptx, text, ptx)
        is_step = stage in STAGE_DIALECTS
        yield Node(
            key,
            kernel,
            stage,
            "step" if is_step else "artifact",
            order=_PIPELINE.index(stage) if stage in known else len(_PIPELINE),
            text=None if isinstance(text, str) else text,
            note=text if isinstance(text, str) else "",
            input=StepInput(previous if is_step else None),
            starts_replay=stage == "ttir" and callable(text),
        )
        previous = key


def _with_ptx(sass: LazyText, ptx: LazyText) -> Text:
    return sass()._replace(ptx=ptx().content)
