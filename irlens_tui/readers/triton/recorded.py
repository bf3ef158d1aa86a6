"""The files that `record` keeps beside a Triton trace: each kernel's passes, and its cubin."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Mapping, Sequence

from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import Problem
from irlens_tui.readers.pass_log.scan import PassLogScan
from irlens_tui.readers.pass_log.steps import step_nodes
from irlens_tui.storage.source import Source

_STAGE_END = re.compile(rb"^// irlens-tui: end of (\w+)$", re.MULTILINE)
_FAILED_STAGE = "failed"
_LAST_PASS = "Triton prints the IR before each pass, so the result of its last pass is not recorded."


def with_passes(kernel: Hashable, name: str, log: Source, stages: Sequence[Node]) -> Iterator[Item]:
    """Yield the passes in a group before the stage that they led to, then each stage tied to its last pass.

    Passes after the last stage that was finished led to none, since the compile failed or was killed.
    """
    scan = PassLogScan(log)
    yield from (item for batch in scan.read() for item in batch if isinstance(item, Problem))
    dumps = [dump for compilation in scan.compilations for dump in compilation.dumps()]
    ends = list(_STAGE_END.finditer(log.read_all()))
    stage_names = [*(end[1].decode() for end in ends), _FAILED_STAGE]
    offsets = [end.start() for end in ends]
    by_name = {stage.name: stage for stage in stages}
    groups: dict[str, Node] = {}
    last_steps: dict[str, Hashable] = {}
    for node in step_nodes(kernel, dumps, name):
        if node.parent != kernel:
            yield node
            continue
        stage = stage_names[bisect_right(offsets, dumps[min(int(node.order), len(dumps) - 1)].start)]
        if stage not in groups:
            groups[stage] = _group(kernel, stage, by_name)
            yield groups[stage]
        if node.kind == "step" and node.text is None and stage != _FAILED_STAGE:
            node = node._replace(note=_LAST_PASS)
        elif node.kind == "step":
            last_steps[stage] = node.key
        yield node._replace(parent=groups[stage].key)
    for stage, last_step in last_steps.items():
        if stage in by_name:
            yield by_name[stage]._replace(input=by_name[stage].input._replace(previous_step=last_step))


def _group(kernel: Hashable, stage: str, stages: Mapping[str, Node]) -> Node:
    key = (kernel, "passes", stage)
    if stage in stages:
        return Node(
            key, kernel, f"{stage}_passes", label=f"passes to {stage}", order=stages[stage].order - 0.5
        )
    order = max((node.order for node in stages.values() if node.kind == "step"), default=0) + 0.5
    return Node(
        key, kernel, "last_passes", label="last passes", order=order, marks=("failed",), has_failure=True
    )
