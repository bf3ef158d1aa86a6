"""One compiled kernel's stages as graphs, each read when it is first wanted."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from irlens_tui.analysis.gpu.control_flow import ControlFlow, control_flow
from irlens_tui.analysis.gpu.work import Workload, flops, moved_bytes
from irlens_tui.diff.document import Document
from irlens_tui.ir.graph import Graph, Op, Role, as_integer
from irlens_tui.model.node import SLOW_CHILDREN, Node
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.records import Kernel
from irlens_tui.model.stack import Frame, innermost_user_frame
from irlens_tui.model.text import Text, has_hole
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

NO_SASS = "No SASS was recorded. A trace by tritonparse has it with TRITONPARSE_DUMP_SASS=1."


class CompiledKernel:
    """A stage that is missing or damaged raises TraceError, with a sentence that says which."""

    def __init__(self, workspace: Workspace, entry: Entry) -> None:
        self.entry = entry
        self.figures: Kernel = workspace.facts.kernels[entry.node.key]
        self._documents: dict[str, Document] = {}
        self._flows: dict[str, ControlFlow] = {}

    @cached_property
    def stages(self) -> dict[str, Node]:
        if self.figures.lone_stage:
            return {self.figures.lone_stage: self.entry.node}
        # They stay out of the tree, which would otherwise grow by the stages of every kernel.
        children = self.entry.node.children() if self.entry.node.children else ()
        stages = takewhile(lambda item: item is not SLOW_CHILDREN, children)
        return {node.name: node for node in stages if isinstance(node, Node)}

    def has_stage(self, stage: str) -> bool:
        return stage in self.stages and self.stages[stage].text is not None

    def text(self, stage: str) -> Text:
        return self.document(stage).text

    def document(self, stage: str) -> Document:
        if stage not in self._documents:
            node = self.stages.get(stage)
            if node is None or node.text is None:
                raise NotRecorded(f"No {stage} was recorded.")
            document = Document(node.text())
            content = document.text.content
            if document.text.incomplete or has_hole(content) or not document.dialect.has_last_part(content):
                raise TraceError(f"The {stage} is damaged.")
            self._documents[stage] = document
        return self._documents[stage]

    def graph(self, stage: str) -> Graph:
        return self.document(stage).graph

    def control_flow(self, stage: str) -> ControlFlow:
        if stage not in self._flows:
            self._flows[stage] = control_flow(self.graph(stage))
        return self._flows[stage]

    @cached_property
    def ttgir(self) -> Graph:
        graph = self.graph("ttgir")
        if graph.parsed.ending != "whole" or not graph.ops:
            raise TraceError("The ttgir is damaged.")
        return graph

    @cached_property
    def traffic(self) -> Workload:
        """Spread the bytes of global memory that the kernel moves over its ops."""
        return Workload.of(self.ttgir, moved_bytes)

    @cached_property
    def arithmetic(self) -> Workload:
        """Spread the kernel's flops over its dots."""
        return Workload.of(self.ttgir, flops)

    @cached_property
    def arch(self) -> str:
        """Return the target, as in `sm_90` or `gfx942`."""
        if self.figures.arch:
            return self.figures.arch
        ttgir = self.document("ttgir")
        if target := ttgir.dialect.gpu_target(ttgir.text.content):
            return target
        raise NotRecorded("The target was not recorded.")

    @property
    def num_warps(self) -> int | None:
        """Return the warps that were asked for. The metadata's count includes those of specialisation."""
        warps = self.document("ttgir").setting("ttg.num-warps")
        return as_integer(warps.value) if warps else None

    @cached_property
    def is_gluon(self) -> bool:
        """Say whether its author chooses the layouts and the pipeline. tritonparse records no glir."""
        if "ttir" in self.stages:
            return False
        if "glir" in self.stages:
            return True
        return "python" in self.stages and "gluon.jit" in self.text("python").content

    @property
    def is_amd(self) -> bool:
        return self.arch.startswith("gfx")

    @property
    def sm(self) -> int:
        """Return NVIDIA's architecture as a number, such as 90 for `sm_90a`, and 0 for any other."""
        if not self.arch.startswith("sm_"):
            return 0
        return as_integer(self.arch.removeprefix("sm_").rstrip("af")) or 0

    @property
    def assembly_stage(self) -> str:
        """Name the machine code whose locations have columns, so that it can be joined to the ttgir's ops."""
        return "amdgcn" if self.is_amd else "ptx"

    @cached_property
    def access_widths(self) -> set[int]:
        """Find how many bits each plain load and store of the machine code moves."""
        code = self.document(self.assembly_stage)
        return code.dialect.access_widths(code.text.content)

    def instructions_for(self, op: Op, role: Role) -> list[Op]:
        """List the instructions of one role that stand at the file, line and column of an op of the ttgir."""
        by_place = self._instructions_by_place
        if not op.frames:
            return []
        places = _places(op.frames)
        at_place = [instruction for instruction in by_place.get(places[-1], ()) if instruction.role is role]
        # A function that is inlined twice has one place for both. Its callers may tell them apart.
        return [instruction for instruction in at_place if _places(instruction.frames) == places] or at_place

    @cached_property
    def _instructions_by_place(self) -> dict[Frame, list[Op]]:
        code = self.graph(self.assembly_stage)
        if not code.locations:
            raise NotRecorded(
                f"The {self.assembly_stage} has no source lines: unset TRITON_DISABLE_LINE_INFO."
            )
        by_place = defaultdict(list)
        for instruction in code.ops:
            if instruction.role is not Role.OTHER and instruction.frames:
                by_place[_places(instruction.frames)[-1]].append(instruction)
        return by_place


def source_line(op: Op) -> Frame | None:
    """Return the user's line for an op. An op of `tl.sum` belongs to the line that calls it."""
    if not op.frames:
        return None
    frame = innermost_user_frame(op.frames) or op.frames[0]
    return Frame(frame.file, frame.line)


def _places(frames: Sequence[Frame]) -> list[Frame]:
    """Reduce frames to what the ttgir and the machine code both state."""
    return [Frame(posixpath.basename(frame.file), frame.line, column=frame.column or 0) for frame in frames]
