"""What the files of both debug folders have in common."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial

from irlens_tui import dialects
from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.records import Kernel
from irlens_tui.model.text import Text
from irlens_tui.readers.file_text import file_text
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.code import kernel_key, kernel_nodes, summarise_code, summary_lines
from irlens_tui.readers.torch.graph_text import lacks_return
from irlens_tui.readers.torch.records import sniffed
from irlens_tui.storage.source import Source


def file_key(source: Source) -> Hashable:
    return "torch file", source.path


def graph_text(source: Source) -> Text:
    text = file_text(source, "fx")
    imports = max(0, text.content.find("class "))
    return text._replace(
        incomplete=text.incomplete or lacks_return(text.content),
        preamble=text.content.count("\n", 0, imports),
    )


def artifact_node(source: Source, parent: Hashable, name: str) -> Node:
    return Node(
        file_key(source),
        parent,
        name,
        "artifact",
        order=names.dumped_order(name),
        text=partial(_artifact_text, source),
        is_result=name.startswith(names.DUMPED_RESULT),
        may_be_code=names.may_be_code(name),
        stem=names.artifact_stem(name),
    )


def _artifact_text(source: Source) -> Text:
    """Read a file as a graph or code if its content or suffix says so, and else as a report."""
    text = sniffed(source.read_all())
    if text.dialect == "fx":
        return graph_text(source)
    by_suffix = dialects.by_suffix(source.name).name
    return file_text(source, by_suffix) if by_suffix in ("python", "cpp") else text


def kernel_items(
    source: Source, parent: Hashable, stack_traces: Callable[[], object] | None = None
) -> Iterator[Item]:
    """Yield the kernels of a file of generated code, in a group below `parent`."""
    try:
        data = source.read_all()
    except TraceError as error:
        yield Problem("", str(error))
        return
    code = file_key(source)
    group = (parent, "kernels")
    if kernels := summarise_code(summary_lines(data, 0, len(data))).kernels:
        yield Node(group, parent, "kernels", order=1)
        yield from kernel_nodes(code, group, kernels, partial(file_text, source, "python"), stack_traces)
        yield from (Kernel(kernel_key(code, name), name, source_key=stem) for name, stem in kernels.items())
