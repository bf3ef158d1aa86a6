"""One kernel, from whatever the log and the working folder hold of it."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial

from irlens_tui.model.node import Item, Node, StepInput
from irlens_tui.model.records import Kernel
from irlens_tui.model.text import LazyText
from irlens_tui.readers.file_text import file_text
from irlens_tui.readers.nvfuser import texts
from irlens_tui.readers.nvfuser.figures import LaunchSize, PtxasReport
from irlens_tui.readers.nvfuser.names import CUDA_FILE, GRAPH, split_id
from irlens_tui.readers.nvfuser.sections import LogSection
from irlens_tui.storage.source import Source

INTERLEAVED = (
    "several kernels were compiled at once and their output is interleaved, so their passes and launches "
    "cannot be told apart; record again with NVFUSER_DISABLE=parallel_compile"
)
_UNNAMED = "The log does not name this kernel; add cuda_kernel or ptxas_verbose to NVFUSER_DUMP."
_NO_TEXT = "The log has none of this kernel's code; add lower_verbose,cuda_kernel to NVFUSER_DUMP."
_WARP_SIZE = 32


@dataclass(slots=True)
class KernelLowering:
    """What a kernel prints before its name."""

    passes: list[LogSection] = field(default_factory=list)
    kernel_ir: LogSection | None = None


@dataclass(eq=False, slots=True)
class KernelParts:
    key: Hashable
    parent: Hashable | None
    kernel_id: str | None
    files: dict[str, Source] = field(default_factory=dict)
    log: Source | None = None
    lowering: KernelLowering | None = None
    interleaved: bool = False
    cuda: LogSection | None = None
    ptxas: PtxasReport | None = None
    launch: LaunchSize | None = None

    def items(self) -> Iterator[Item]:
        name = f"nvfuser_{self.kernel_id}" if self.kernel_id else "unnamed kernel"
        parts = split_id(self.kernel_id or "")
        note = ""
        if not self.kernel_id:
            note = _UNNAMED
        elif not (self.files or self.lowering or self.cuda):
            note = _NO_TEXT
        yield Node(
            self.key,
            self.parent,
            name,
            "kernel",
            label=self.kernel_id or name,
            what="nvFuser kernel",
            marks=("interleaved",) if self.interleaved else (),
            note=note,
            family=f"nvfuser {parts.fusion} {parts.segment}" if parts else "",
            identity=(self.kernel_id, (parts.runtime, parts.segment) if parts else None),
            details=self._details,
            children=self._steps,
        )
        if self.kernel_id:
            yield self._record(name)

    def _record(self, name: str) -> Kernel:
        ptxas = self.ptxas
        launch = self.launch
        shared = [
            ptxas.static_shared_bytes if ptxas else None,
            launch.dynamic_shared_bytes if launch else None,
        ]
        known = [size for size in shared if size is not None]
        threads = math.prod(launch.block) if launch else None
        return Kernel(
            self.key,
            name,
            arch=ptxas.arch if ptxas else None,
            registers=ptxas.registers if ptxas else None,
            spill_bytes=ptxas.spill_store_bytes if ptxas else None,
            shared_bytes=sum(known) if known else None,
            estimated=("shared_bytes",) if len(known) == 1 else (),  # One part of two is only a lower bound.
            num_warps=-(-threads // _WARP_SIZE) if threads else None,
            warp_size=_WARP_SIZE,
            grid=launch.grid if launch else None,
            block=launch.block if launch else None,
        )

    def _details(self) -> dict[str, object]:
        parts = split_id(self.kernel_id or "")
        return {
            **(parts._asdict() if parts else {}),
            **({"ptxas": asdict(self.ptxas)} if self.ptxas else {}),
            **({"first launch": asdict(self.launch)} if self.launch else {}),
            **{stage: source.path for stage, source in self.files.items()},
        }

    def _steps(self) -> Iterator[Node]:
        """Yield the kernel's steps. Each language's last text is the base of the next language's first."""
        if GRAPH in self.files:
            yield self._step(GRAPH, partial(texts.graph_text, self.files[GRAPH]), note=texts.GRAPH_NOTE)
        ir = list(self._ir_steps())
        base = ir[-1].key if ir and not self.interleaved else None
        cuda = []
        if self.log and self.cuda:
            cuda.append(self._step("cuda_kernel", partial(texts.cuda_text, self.log, self.cuda), base))
        if CUDA_FILE in self.files:
            cuda.append(self._step(CUDA_FILE, partial(texts.cuda_file_text, self.files[CUDA_FILE]), base))
        yield from ir + cuda
        base = cuda[-1].key if cuda else base
        for stage in ("ptx", "sass"):
            if stage in self.files:
                yield self._step(stage, partial(file_text, self.files[stage], stage), base)
                base = (self.key, stage)

    def _ir_steps(self) -> Iterator[Node]:
        if self.interleaved:
            yield self._step("lowering", None, note=f"Not shown: {INTERLEAVED}.")
        elif self.log and self.lowering:
            previous = None
            for section in list(self.lowering.passes):
                text = partial(texts.lowering_text, self.log, section, previous)
                base = (self.key, previous.start) if previous else None
                yield Node(
                    (self.key, section.start),
                    self.key,
                    section.title,
                    "step",
                    text=text,
                    input=StepInput(base),
                )
                previous = section
            # It has no base: it is the last pass's text with a signature, which no pass added.
            if whole_kernel := self.lowering.kernel_ir:
                yield self._step(whole_kernel.title, partial(texts.ir_text, self.log, whole_kernel))

    def _step(self, name: str, text: LazyText | None, base: Hashable | None = None, note: str = "") -> Node:
        return Node((self.key, name), self.key, name, "step", text=text, input=StepInput(base), note=note)
