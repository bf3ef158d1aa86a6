"""The LLVM IR and PTX of a module's kernels, each kernel's stages as one pipeline.

On a CPU a file is named after its kernel. On a GPU it has only a number, which differs from run to run and
between the stages of one kernel, so the name is read from the file.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from irlens_tui.model.node import Node, StepInput
from irlens_tui.model.problem import TraceError
from irlens_tui.readers.xla.emitters import emitter_nodes, kernel_name
from irlens_tui.readers.xla.files import DumpFile

CODE_FILE = re.compile(r"(?:(.+)\.)?(ir-no-opt(?=\.ll)|ir-with-opt(?=\.ll)|ptx$)(?:\.ll)?")
"""The kernel's name or number, if there are several, and the stage: `41.ir-with-opt.ll`."""

_STAGE_DIALECTS = {"ir-no-opt": "llvm", "ir-with-opt": "llvm", "ptx": "ptx"}
# define ptx_kernel void @loop_add_fusion(       .visible .entry loop_add_fusion(
_KERNEL = re.compile(r'\n(?:define [^@\n]*\b(?:ptx|amdgpu)_kernel [^@\n]*@"?|(?:\.\w+ )?\.entry )([\w$.-]+)')
_CONSTANTS = re.compile(r"; ModuleID = '.*_consts'")

Stages = Mapping[str, DumpFile]


@dataclass
class _Kernel:
    name: str
    stages: dict[str, tuple[str, DumpFile]] = field(default_factory=dict)
    """Each file, after the name or number that it goes by."""


def kernel_nodes(
    codegen: Hashable, files: Mapping[str, Stages], emitted: Mapping[str, Stages]
) -> Iterator[Node]:
    """Yield the nodes of a module's kernels.

    `files` is keyed by the name or number in their file names, and `emitted` by the kernel's name.
    """
    kernels = _kernels(files)
    emitted = dict(emitted)
    lowered = {kernel_name(kernel.name) for kernel in kernels}
    kernels += [_Kernel(name) for name in emitted if name not in lowered]
    for order, kernel in enumerate(kernels):
        parent = codegen
        tags = list(dict.fromkeys(tag for tag, _ in kernel.stages.values()))
        if kernel.name:
            parent = (codegen, kernel.name, *tags[:1])
            label = kernel.name.removeprefix("__compute_module_").removesuffix("_kernel_module")
            yield Node(parent, codegen, kernel.name, label=label, order=order)
        early = list(emitter_nodes(parent, emitted.pop(kernel_name(kernel.name), {}), -len(_STAGE_DIALECTS)))
        yield from early
        yield from _stage_nodes(parent, kernel, next((node.key for node in early[::-1] if node.text), None))


def _stage_nodes(parent: Hashable, kernel: _Kernel, base: Hashable) -> Iterator[Node]:
    for order, (stage, dialect) in enumerate(_STAGE_DIALECTS.items(), -len(_STAGE_DIALECTS)):
        if stage in kernel.stages:
            _, file = kernel.stages[stage]
            yield Node(
                (parent, stage),
                parent,
                stage,
                "step",
                order=order,
                text=partial(file.text, dialect),
                input=StepInput(base),
                is_result=True,
                details=file.details,
            )
            base = (parent, stage)


def _kernels(files: Mapping[str, Stages]) -> list[_Kernel]:
    """List the kernels by name. A kernel that was compiled twice is listed twice."""
    by_name: defaultdict[str, list[_Kernel]] = defaultdict(list)
    for tag in sorted(files, key=lambda tag: int(tag) if tag.isdecimal() else -1):
        name = (_name_inside(files[tag]) or tag) if tag.isdecimal() else tag
        namesakes = by_name[name]
        if not namesakes or not _come_after(files[tag], namesakes[-1]):
            namesakes.append(_Kernel(name))
        namesakes[-1].stages.update((stage, (tag, file)) for stage, file in files[tag].items())
    return [kernel for name in sorted(by_name) for kernel in by_name[name]]


def _come_after(stages: Stages, kernel: _Kernel) -> bool:
    position = list(_STAGE_DIALECTS).index
    return min(map(position, stages)) > max(map(position, kernel.stages))


def _name_inside(stages: Stages) -> str:
    for stage, dialect in _STAGE_DIALECTS.items():
        try:
            content = stages[stage].text(dialect).content if stage in stages else ""
        except TraceError:
            continue  # Opening that step reports why.
        if names := sorted(_KERNEL.findall(content)):
            return f"{names[0]} and {len(names) - 1} more" if names[1:] else str(names[0])
        if _CONSTANTS.match(content):
            return "constants"
    return ""
