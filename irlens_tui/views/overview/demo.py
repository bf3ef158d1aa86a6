"""The demo's first screen: each bundled sample under its producer's name, with one thing to try."""

from functools import partial
from typing import NamedTuple

from irlens_tui.report.page import Section, paragraph, titled
from irlens_tui.views.targets import GoTo, Lookup, OpenTab
from irlens_tui.workspace.ids import find
from irlens_tui.workspace.workspace import Workspace


class _Sample(NamedTuple):
    producer: str
    about: str
    step: str
    """What `--at` takes."""
    to_try: str
    line: int | None = None
    """From 0. Without one, the step opens at its first change."""


SAMPLES = (
    _Sample("JAX and XLA", "a training step", "0009.algsimp", "See a pass as the edits that it repeats"),
    _Sample("Triton", "four kernels", "49b85173/python", "See what is wrong with a kernel; 7 lists all", 4),
    _Sample(
        "PyTorch and vLLM",
        "a model's passes",
        "submod_2/size_8/1.SequenceParallelismPass",
        "See an all-reduce being split; y copies it",
    ),
    _Sample(
        "MLIR",
        "Triton's pass log",
        "gram/tritongpu-pipeline",
        "Press enter there: which pass made this line?",
    ),
    _Sample(
        "nvFuser", "a softmax", "fusion_1/ConsecutiveCastPass", "Press d there to draw a tensor's neighbours"
    ),
)
_PROFILE = Section([("→ ", "key"), ("See which ops take the time", "")], target=OpenTab("ops"))
_CAVEAT = "Real compiler output, but the GPU was emulated, so timings are invented. O leads back up to here."


def demo_samples(workspace: Workspace) -> list[Section]:
    def open_step(sample: _Sample) -> GoTo:
        workspace.request_rank(wait=True)  # The sample may not have been read yet.
        return GoTo(find(workspace, sample.step), sample.line)

    sections = [Section([("What did this pass do? What is costing me?", "title")])]
    sections.append(paragraph(_CAVEAT, "faint"))
    for sample in SAMPLES:
        row = Section([("→ ", "key"), (sample.to_try, "")], target=Lookup(partial(open_step, sample)))
        sections += titled(sample.producer, [row], sample.about)
    return [*sections, *titled("JAX profiler", [_PROFILE], "a training step")]
