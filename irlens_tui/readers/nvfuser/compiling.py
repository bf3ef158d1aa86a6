"""Decides which kernel each snapshot and launch belongs to: neither names it.

A kernel's name comes after its snapshots, and the launches after all kernels. That order means
something only while one kernel is compiled at a time, which is not nvFuser's default.
"""

from collections.abc import Iterator

from irlens_tui.model.node import Item
from irlens_tui.readers.nvfuser.figures import LaunchSize, PtxasReport
from irlens_tui.readers.nvfuser.kernel import KernelLowering, KernelParts
from irlens_tui.readers.nvfuser.names import split_id
from irlens_tui.readers.nvfuser.run import NvfuserRun
from irlens_tui.readers.nvfuser.sections import LogSection
from irlens_tui.storage.source import Source

_START_OF_LOWERING = "initialize lowering"
_MOST_WAITING = 16
"""After so many whole lowerings in a row, the log is taken to print no names."""


class Compiling:
    """The kernels that were compiled between two launches."""

    def __init__(self, log: Source, run: NvfuserRun, may_lack_start: bool) -> None:
        self._log = log
        self._run = run
        self.may_lack_start = may_lack_start
        """The log may begin in the middle of these kernels."""
        self.named: dict[str, KernelParts] = {}
        self.interleaved = False
        self.launches = 0
        self._sizes: list[LaunchSize | None] = []
        self._waiting: list[KernelLowering] = []
        self._unnamed: list[KernelParts] = []
        self._changed: dict[KernelParts, None] = {}
        self._latest: KernelParts | None = None
        self._saw_start = False
        self._in_turn = True
        """Each kernel was seen to start after ptxas had finished the one before."""

    @property
    def begun(self) -> bool:
        return bool(self.named or self._waiting or self._unnamed or self.interleaved or self.launches)

    def changes(self) -> Iterator[Item]:
        changed = self._changed
        self._changed = {}
        for kernel in changed:
            yield from kernel.items()

    def note_start(self) -> None:
        """Note that the log has a line that a kernel prints at its very start."""
        self._saw_start = self._latest is None or self._latest.ptxas is not None

    def add_pass(self, section: LogSection) -> None:
        if self.interleaved:
            return
        if section.title == _START_OF_LOWERING:
            self.note_start()
        last = self._waiting[-1] if self._waiting else None
        if last is None or last.kernel_ir or last.passes[0].title == section.title:
            last = self._begin_lowering()
        last.passes.append(section)
        # Every kernel runs the same passes, so a second one's must repeat the first one's.
        model = self._waiting[0].passes
        at = len(last.passes) - 1
        if at >= len(model) or model[at].title != section.title:
            self.found_interleaved()

    def add_kernel_ir(self, section: LogSection) -> None:
        if not self.interleaved:
            if not self._waiting or self._waiting[-1].kernel_ir:
                self._begin_lowering()
            self._waiting[-1].kernel_ir = section

    def _begin_lowering(self) -> KernelLowering:
        if self._waiting and len(self._waiting[-1].passes) != len(self._waiting[0].passes):
            self.found_interleaved()
        elif len(self._waiting) == _MOST_WAITING:
            self._add_unnamed(self._waiting.pop(0))
        self._waiting.append(KernelLowering())
        return self._waiting[-1]

    def _add_unnamed(self, lowering: KernelLowering) -> None:
        kernel = self._run.new_kernel(None)
        kernel.log = self._log
        kernel.lowering = lowering
        self._unnamed.append(kernel)
        self._changed[kernel] = None

    def found_torn_header(self) -> None:
        if self._waiting:
            self.found_interleaved()

    def found_interleaved(self) -> None:
        if not self.interleaved:
            self.interleaved = True
            for kernel in (*self.named.values(), *self._unnamed):
                kernel.interleaved = True
                self._changed[kernel] = None

    def name(self, kernel_id: str) -> KernelParts:
        kernel = self.named.get(kernel_id)
        if kernel is None:
            kernel = self._add_named(kernel_id)
        elif self._waiting or kernel is not self._latest:
            self.found_interleaved()
        self._changed[kernel] = None
        return kernel

    def _add_named(self, kernel_id: str) -> KernelParts:
        if len(self._waiting) > 1 or self._unnamed:
            self.found_interleaved()
        kernel = self._run.kernel(kernel_id)
        if kernel.log is not None:  # Another process appended to the log, and overwrote the files.
            earlier = kernel
            kernel = self._run.new_kernel(kernel_id)
            kernel.files = earlier.files
            earlier.files = {}
            self._changed[earlier] = None
        kernel.log = self._log
        kernel.interleaved = self.interleaved
        kernel.lowering = self._waiting.pop() if self._waiting and not self.interleaved else None
        self._in_turn &= self._saw_start
        self.named[kernel_id] = kernel
        self._latest = kernel
        self._saw_start = False
        return kernel

    def add_cuda(self, section: LogSection) -> None:
        self.name(section.title).cuda = section

    def add_ptxas(self, report: PtxasReport) -> None:
        self.name(report.kernel_id).ptxas = report

    def add_launch(self, size: LaunchSize | None) -> None:
        """Note a launch.

        The first after compiling are those of the new kernels; later ones could be of any.
        """
        self.launches += 1
        if self.launches > len(self.named):
            return
        self._sizes.append(size)
        if self.launches == len(self.named) and self._launched_as_compiled():
            for kernel, launch_size in zip(self.named.values(), self._sizes, strict=True):
                kernel.launch = launch_size
                self._changed[kernel] = None

    def _launched_as_compiled(self) -> bool:
        ids = [parts for kernel_id in self.named if (parts := split_id(kernel_id))]
        from_zero = {parts.segment for parts in ids} == {f"g{number}" for number in range(len(ids))}
        if len({parts.runtime for parts in ids}) > 1 or (self.may_lack_start and not from_zero):
            return False
        return not self.interleaved and (len(self.named) == 1 or self._in_turn)

    def finish(self) -> None:
        """Add the lowerings that still wait for a name, since none will come any more."""
        if not self.interleaved:
            for lowering in self._waiting:
                self._add_unnamed(lowering)
        self._waiting = []
