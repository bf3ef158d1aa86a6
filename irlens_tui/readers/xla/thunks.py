"""A GPU module's kernels with their launch shapes, from its thunk sequence."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from irlens_tui.model.node import Node
from irlens_tui.model.records import Dims, Kernel
from irlens_tui.readers.xla.files import DumpFile

THUNK_FILE = "thunk_sequence.txt"

_DIMS = r"\[(\d{1,12}), (\d{1,12}), (\d{1,12})\]"
# 015: kCustomKernel […] reduce grid: [64, 1, 1] threads: [256, 1, 1]  shared_memory: 0 bytes
_LAUNCH = re.compile(
    rf"(?<!\S)(\S+) grid: {_DIMS} threads: {_DIMS}.{{0,80}}? shared_memory: (\d{{1,12}}) bytes"
)
_TARGET = re.compile(r"^\.target (sm_\d+)", re.MULTILINE)
_STATIC_SHARED = re.compile(r"^\s*\.shared\s.*\[\d+\]", re.MULTILINE)
"""`.shared .align 4 .b8 cache[128];`"""


def thunk_kernels(
    module: Hashable, thunks: DumpFile, side_nodes: Callable[[], Iterable[Node]]
) -> Iterator[Kernel]:
    launches: defaultdict[str, set[tuple[Dims, Dims, int]]] = defaultdict(set)
    for name, *numbers in _LAUNCH.findall(thunks.text().content):
        sizes = tuple(map(int, numbers))
        launches[name].add((sizes[:3], sizes[3:6], sizes[6]))
    ptx_nodes = _ptx_nodes(side_nodes()) if launches else {}
    for name, shapes in launches.items():
        kernel = Kernel((module, THUNK_FILE, name), name)
        ptx = ""
        if (node := ptx_nodes.get(name)) and node.text:
            ptx = node.text().content
            target = _TARGET.search(ptx)
            kernel = Kernel(node.parent, name, arch=target[1] if target else None, inside=module)
        # One that is launched in several shapes has no figure of its own.
        if len(shapes) == 1:
            grid, block, shared = shapes.pop()
            # A thunk has only the dynamic part of shared memory.
            estimated = () if ptx and not _STATIC_SHARED.search(ptx) else ("shared_bytes",)
            kernel = kernel._replace(grid=grid, block=block, shared_bytes=shared, estimated=estimated)
        yield kernel


def _ptx_nodes(side_nodes: Iterable[Node]) -> dict[str, Node]:
    """Map each kernel's name to the node of its PTX."""
    below = (
        item for node in side_nodes if node.name == "codegen" and node.children for item in node.children()
    )
    nodes = {node.key: node for node in below if isinstance(node, Node)}
    return {
        nodes[node.parent].name: node
        for node in nodes.values()
        if node.name == "ptx" and node.parent in nodes
    }
