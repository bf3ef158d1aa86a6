"""One compiled kernel's stages, each read when it is first wanted."""

import re
from functools import cached_property

from irlens_tui.analysis.gpu.instructions import MachineCode
from irlens_tui.analysis.gpu.ttgir import Ttgir
from irlens_tui.dialects.triton_target import target_in
from irlens_tui.model.node import Node
from irlens_tui.model.problem import NotRecorded, TraceError
from irlens_tui.model.records import Kernel
from irlens_tui.model.text import Text, has_hole, split_lines
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_SM = re.compile(r"sm_(\d{2,3})")
_LAST_WORDS = {
    "ptx": re.compile(r"^\s*\.file\s|^\}\s*\Z", re.MULTILINE),
    "amdgcn": re.compile(r"\.end_amdgpu_metadata"),
    "sass": re.compile(r"^(\S+):\s+(?://.*\s+)*\S+\s+BRA\W+\1\b|/\*0*(\w+)\*/\s+BRA 0x\2\b", re.MULTILINE),
}
"""What follows the code, in a text that is not cut short. For SASS that is a branch to itself."""


class CompiledKernel:
    """A stage that is missing or damaged raises TraceError, with a sentence that says which."""

    def __init__(self, workspace: Workspace, entry: Entry) -> None:
        self.entry = entry
        self.figures: Kernel = workspace.facts.kernels[entry.node.key]
        self._code: dict[str, MachineCode] = {}

    @cached_property
    def stages(self) -> dict[str, Node]:
        # They stay out of the tree, which would otherwise grow by the stages of every kernel.
        children = self.entry.node.children() if self.entry.node.children else ()
        return {node.name: node for node in children if isinstance(node, Node)}

    def text(self, stage: str) -> Text:
        node = self.stages.get(stage)
        if node is None or node.text is None:
            raise NotRecorded(f"No {stage} was recorded.")
        text = node.text()
        is_cut = stage in _LAST_WORDS and not _LAST_WORDS[stage].search(text.content)
        if text.incomplete or is_cut or has_hole(text.content):
            raise TraceError(f"The {stage} is damaged.")
        return text

    @cached_property
    def ttgir(self) -> Ttgir:
        ttgir = Ttgir(split_lines(self.text("ttgir").content))
        if not ttgir.is_whole:
            raise TraceError("The ttgir is damaged.")
        return ttgir

    @cached_property
    def arch(self) -> str:
        """As in `sm_90` or `gfx942`."""
        if arch := self.figures.arch or target_in(self.text("ttgir").content):
            return arch
        raise NotRecorded("The target was not recorded.")

    @cached_property
    def is_gluon(self) -> bool:
        """Its author chooses the layouts and the pipeline. tritonparse does not record the glir."""
        if "ttir" in self.stages:
            return False
        return "glir" in self.stages or (
            "python" in self.stages and "gluon.jit" in self.text("python").content
        )

    @property
    def is_amd(self) -> bool:
        return self.arch.startswith("gfx")

    @property
    def sm(self) -> int:
        """NVIDIA's architecture as a number, and 0 for any other."""
        match = _SM.match(self.arch)
        return int(match[1]) if match else 0

    def code(self, stage: str) -> MachineCode:
        if stage not in self._code:
            self._code[stage] = MachineCode(self.text(stage))
        return self._code[stage]

    def assembly(self) -> MachineCode:
        """The machine code whose locations have columns, so that it can be joined to the ttgir's ops."""
        return self.code("amdgcn" if self.is_amd else "ptx")

    def located_code(self) -> MachineCode:
        code = self.assembly()
        if not code.locations:
            raise NotRecorded(f"The {code.stage} has no source lines: unset TRITON_DISABLE_LINE_INFO.")
        return code
