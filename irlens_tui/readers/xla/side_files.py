"""What XLA writes beside the HLO: Shardy's stages, LLVM IR and PTX as steps, and the rest as texts."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import partial

from irlens_tui.model.node import Node, StepInput
from irlens_tui.model.wording import plural
from irlens_tui.readers.xla.emitters import EMITTER_FILE, kernel_name
from irlens_tui.readers.xla.files import AFTER, LAST, DumpFile
from irlens_tui.readers.xla.kernels import CODE_FILE, kernel_nodes
from irlens_tui.readers.xla.names import SHARDY_FILE

_SHARDY = "A stage inside the pass shardy-xla; its diff is the work of all of Shardy's passes since the last."
_ORDER = LAST.number
"""Level with the last snapshot, which arrives first."""


def side_nodes(module: Hashable, files: Mapping[str, DumpFile]) -> Iterator[Node]:
    """Yield the nodes of the files beside the passes, which are keyed by what follows the module's name."""
    kernels: defaultdict[str, dict[str, DumpFile]] = defaultdict(dict)
    emitted: defaultdict[str, dict[str, DumpFile]] = defaultdict(dict)
    sharding: dict[tuple[int, str], DumpFile] = {}
    others: dict[str, DumpFile] = {}
    for name, file in files.items():
        if code := CODE_FILE.fullmatch(name):
            kernels[code[1] or ""][code[2]] = file
        elif stage := SHARDY_FILE.fullmatch(name.rpartition("/")[2]):
            sharding[int(stage[1]), stage[2]] = file
        elif part := EMITTER_FILE.fullmatch(name):
            emitted[kernel_name(part[1])][name] = file
        else:
            others[name.rpartition("/")[2]] = file
    if sharding:
        yield Node((module, "shardy"), module, "shardy", order=_ORDER)
        yield from _sharding_nodes((module, "shardy"), sharding)
    if kernels or emitted:
        codegen = (module, "codegen")
        yield Node(
            codegen,
            module,
            "codegen",
            order=_ORDER,
            children=partial(kernel_nodes, codegen, kernels, emitted),
        )
    if others:
        yield Node((module, "files"), module, "files", label="reports and files", order=_ORDER)
        yield from _file_nodes((module, "files"), others)


def _sharding_nodes(parent: Hashable, stages: Mapping[tuple[int, str], DumpFile]) -> Iterator[Node]:
    base = None
    for (number, name), file in sorted(stages.items()):
        key = (parent, number, name)
        text = partial(file.text, "mlir")
        note = _SHARDY if base else ""  # On a first step, a note would say that its input is missing.
        yield Node(
            key, parent, name, "step", note=note, text=text, input=StepInput(base), details=file.details
        )
        base = key


def _file_nodes(parent: Hashable, files: Mapping[str, DumpFile]) -> Iterator[Node]:
    for name, file in files.items():
        if not file.is_binary:
            short = name.rpartition(f"{AFTER}-")[2].removesuffix(".txt")
            node = Node((parent, name), parent, short, "artifact", text=file.text, details=file.details)
            yield node._replace(may_be_code=name.endswith((".mlir", ".ll", ".ptx")))
    if binaries := [name for name, file in files.items() if file.is_binary]:
        yield Node(
            (parent, None),
            parent,
            "binary",
            "artifact",
            label=plural(len(binaries), "binary file"),
            order=1,
            note="Object files and protos are not shown.",
            details=lambda: {"files": binaries},
        )
