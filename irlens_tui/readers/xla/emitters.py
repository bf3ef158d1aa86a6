"""What --xla_dump_emitter_re adds for each kernel: its stages before LLVM, and the logs of their passes."""

import re
from collections.abc import Hashable, Iterator, Mapping
from functools import partial

from irlens_tui.model.node import Item, Node, StepInput
from irlens_tui.readers.xla.files import DumpFile
from irlens_tui.storage.source import Source

_PARTS = {
    ".hlo": "hlo",
    ".canonicalize-cse.txt": None,
    ".xtile-to-triton.txt": None,
    ".before_validation.ttir.txt": "mlir",
    ".ttir.txt": "mlir",
    ".triton-to-llvm.txt": None,
    "-pre-optimization.mlir": "mlir",
    ".mlir-passes.log": None,
    "-post-optimization.mlir": "mlir",
    "-post-lowering.mlir": "mlir",
}
"""How each file's name ends, in the order of compilation, and its dialect. A pass log has none."""
EMITTER_FILE = re.compile(rf"(.+?)({'|'.join(map(re.escape, _PARTS))})")


def kernel_name(fusion: str) -> str:
    """Return the name of a fusion's kernel: `gemm_fusion_dot_17` for `gemm_fusion_dot.17`."""
    return re.sub(r"[.\-]", "_", fusion)


def emitter_nodes(kernel: Hashable, files: Mapping[str, DumpFile], first_order: int) -> Iterator[Node]:
    """Yield the nodes of an emitter's files, which are keyed by what follows the module's name."""
    by_ending = {part[2]: part[0] for part in map(EMITTER_FILE.fullmatch, files) if part}
    base = None
    for order, (ending, dialect) in enumerate(_PARTS.items(), first_order - len(_PARTS)):
        if ending not in by_ending:
            continue
        file = files[by_ending[ending]]
        name = re.sub(r"\.(?:txt|mlir|log)$", "", ending[1:])
        node = Node((kernel, name), kernel, name, order=order, details=file.details)
        if dialect is None:
            yield node._replace(children=partial(_passes, node.key, file.source))
        else:
            yield node._replace(kind="step", text=partial(file.text, dialect), input=StepInput(base))
            base = node.key


def _passes(parent: Hashable, log: Source) -> Iterator[Item]:
    from irlens_tui.readers.pass_log.scan import PassLogScan

    for batch in PassLogScan(log).read():
        for item in batch:
            yield item._replace(parent=parent) if isinstance(item, Node) and item.parent is None else item
