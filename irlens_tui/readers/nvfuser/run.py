"""One run: a log and the files beside it, joined by kernel id."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count

from irlens_tui.model.node import Item, Node
from irlens_tui.readers.nvfuser.kernel import KernelParts
from irlens_tui.readers.nvfuser.names import GRAPH, kernel_file
from irlens_tui.readers.nvfuser.texts import GRAPH_NOTE, graph_text
from irlens_tui.storage.source import Source

_OVERWRITTEN = "This file names no kernel: each kernel overwrites it, so it shows the last one compiled. "
_FILES_PER_BATCH = 200


class NvfuserRun:
    def __init__(self, path: str, grouped: bool) -> None:
        """Start a run. If it is `grouped`, it gets a node that keeps it apart from other runs."""
        self.key = ("nvfuser", path)
        self.top = self.key if grouped else None
        self._name = os.path.basename(path) or path
        self._kernels: dict[str, KernelParts] = {}
        self._numbers = count()

    def group(self) -> list[Item]:
        """Return the run's node, if it has one. It must be yielded before anything else of this run."""
        return [Node(self.key, None, self._name)] if self.top else []

    def kernel(self, kernel_id: str) -> KernelParts:
        return self._kernels.get(kernel_id) or self.new_kernel(kernel_id)

    def new_kernel(self, kernel_id: str | None) -> KernelParts:
        kernel = KernelParts((self.key, "kernel", next(self._numbers)), self.top, kernel_id)
        if kernel_id:
            self._kernels[kernel_id] = kernel
        return kernel

    def add_files(self, sources: Sequence[Source]) -> Iterator[list[Item]]:
        yield self.group()
        for first in range(0, len(sources), _FILES_PER_BATCH):
            yield [item for s in sources[first : first + _FILES_PER_BATCH] for item in self._add_file(s)]

    def _add_file(self, source: Source) -> Iterator[Item]:
        if parsed_name := kernel_file(source.name):
            kernel = self.kernel(parsed_name.kernel_id)
            kernel.files[parsed_name.stage] = source
            yield from kernel.items()
            return
        stem = re.sub(r"(?i)\.dot(?:\.gz|\.zst)?$", "", source.name)
        overwritten = stem == f"__tmp_{GRAPH}_"
        yield Node(
            (self.key, source.path),
            self.top,
            GRAPH if overwritten else stem or source.name,
            "step",
            note=_OVERWRITTEN + GRAPH_NOTE if overwritten else GRAPH_NOTE,
            text=partial(graph_text, source),
            family="nvfuser drawing" if stem.startswith("segmented_fusion") else "",
        )
