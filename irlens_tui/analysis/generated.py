"""Ties a profile's name for a kernel to the kernel that a compiler generated, and to the user's code."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from weakref import WeakKeyDictionary

from irlens_tui.diff.document import Document
from irlens_tui.ir.module_path import dotted
from irlens_tui.model.problem import TraceError
from irlens_tui.model.stack import Frame, innermost_user_frame
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_modules: WeakKeyDictionary[Workspace, dict[str, Mapping[str, Sequence[str]]]] = WeakKeyDictionary()


def users_lines(kernel: Entry) -> tuple[Frame, ...]:
    """List the lines that a generated kernel computes, the commonest first. A user's own kernel has none."""
    if kernel.node.kind != "kernel" or kernel.node.stacks is None:
        return ()
    try:
        frames = [innermost_user_frame(stack.frames) for stack in kernel.node.stacks()]
    except TraceError:  # Its stacks say why, when they are opened.
        return ()
    lines = Counter(Frame(frame.file, frame.line, frame.function) for frame in frames if frame)
    return tuple(line for line, _ in lines.most_common())


def that_report_as(label: str, namesakes: Sequence[Entry]) -> list[Entry]:
    """Pick the kernels whose code gives the profiler this label, as in `"graph_1_cpp_fused_add_0"`."""
    return [kernel for kernel in namesakes if _mentions(kernel, f'"{label}"')]


def _mentions(kernel: Entry, words: str) -> bool:
    try:
        return kernel.node.text is not None and words in kernel.node.text().content
    except TraceError:  # Opening it says why.
        return False


def modules_of_kernels(workspace: Workspace, code: Entry) -> Mapping[str, Sequence[str]]:
    """Name the model's modules that each kernel of a generated file works for, by the kernel's name."""
    known = _modules.setdefault(workspace, {})
    if code.id not in known:
        try:
            known[code.id] = _read_modules(workspace, code)
        except TraceError:  # Opening that step says why.
            known[code.id] = {}
    return known[code.id]


def _read_modules(workspace: Workspace, code: Entry) -> dict[str, list[str]]:
    pair = workspace.pair(code)
    read_links = code.node.text().links if code.node.text else None
    if read_links is None or pair.old_text is None or not (links := read_links()).old:
        return {}
    graph = Document(pair.old_text())
    by_call: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, statement in enumerate(graph.statements):
        for call in links.old.get(statement.line, ()):
            by_call[call].append(index)
    modules: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for call, statements in by_call.items():
        if module := graph.module_of_all(statements):
            modules[links.kernels[call]][dotted(module)] = None
    return {name: list(paths) for name, paths in modules.items()}
