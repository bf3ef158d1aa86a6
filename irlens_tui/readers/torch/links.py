"""Ties the nodes of a post-grad graph to the kernels that were generated for them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache, partial

from irlens_tui.model.text import LazyText, Links, Text, split_lines
from irlens_tui.readers.json_text import mapping
from irlens_tui.readers.torch.code import KernelSpan, kernel_spans

_NODE = re.compile(r" +(\w+)(?:: \"[^\"]*\")? = ")
"""`    mm: "f32[4, 8]" = `"""
_CALL = re.compile(r"(?<![\w.])([\w.]+)\(")
_HANDLES = re.compile(r"\s*(?:#|//) \[Provenance debug handles\] (.*)")
"""`# [Provenance debug handles] extern_kernels.mm:1`"""
_MAPPED = re.compile(r"\s*#   \S* => (.*)")
"""`#   y => add, mul`"""
_FRAGMENT = re.compile(r"\s*#   %(\w+) : .* = call_")
"""`#   %add : [num_users=1] = call_function[`"""
_NO_LINKS = (
    "not linked: no provenance mapping or source-node comment names this graph's nodes "
    "(INDUCTOR_PROVENANCE=1 records mappings, though not for every backward)"
)


def linked(code: LazyText, graph: LazyText, mappings: Callable[[], object] | None) -> Text:
    """Return the code with links to the graph. `mappings` reads the JSON of the provenance mappings."""
    text = code()
    return text._replace(links=cache(partial(_links, text.content, graph, mappings)))


def _links(code: str, graph: LazyText, mappings: Callable[[], object] | None) -> Links:
    lines = split_lines(code)
    spans = kernel_spans(lines)
    nodes = nodes_by_kernel(mappings() if mappings else None)
    method = "provenance mappings" if nodes else "source-node comments"
    nodes = nodes or {name: list(_commented(lines[s.top : s.opening])) for name, s in spans.items()}
    new = _code_lines(lines, spans, nodes)
    defined = _node_lines(split_lines(graph().content))
    old: defaultdict[int, list[Hashable]] = defaultdict(list)
    for key in dict.fromkeys(key for keys in new.values() for key in keys):
        for node in nodes[key]:
            if node in defined:
                old[defined[node]].append(key)
    if not old:
        return Links({}, {}, _NO_LINKS, {})
    return Links(dict(old), new, method, {key: key.partition(":")[0] for key in nodes})


def nodes_by_kernel(value: object) -> dict[str, list[str]]:
    """Map each kernel to its graph nodes. From version 2 on, a key is `name:handle`, one for each call."""
    return {
        key: [node for node in nodes if isinstance(node, str)]
        for key, nodes in mapping(mapping(value).get("cppCodeToPost")).items()
        if isinstance(nodes, list)
    }


def _commented(comments: Sequence[str]) -> Iterator[str]:
    """Yield the graph nodes that the comments name.

    The `Source Nodes` line is of no use here, since it has the names of the pre-grad graph.
    """
    for line in comments:
        if match := _MAPPED.match(line):
            yield from match[1].strip().split(", ")
        elif match := _FRAGMENT.match(line):
            yield match[1]


def _node_lines(lines: Sequence[str]) -> dict[str, int]:
    """Map each node's name to its line. A name that a nested graph reuses is ambiguous, and left out."""
    definitions = [(match[1], number) for number, line in enumerate(lines) if (match := _NODE.match(line))]
    counts = Counter(name for name, _ in definitions)
    return {name: number for name, number in definitions if counts[name] == 1}


def _code_lines(
    lines: Sequence[str], spans: Mapping[str, KernelSpan], nodes: Mapping[str, Sequence[str]]
) -> dict[int, list[str]]:
    keys_of: defaultdict[str, list[str]] = defaultdict(list)
    for key in nodes:
        keys_of[key.rpartition(":")[0] or key].append(key)
    keys_by_line = {
        number: keys_of[name]
        for name, span in spans.items()
        if name in keys_of
        for number in range(span.top, min(span.closing + 1, len(lines)))
    }
    calls: defaultdict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(lines):
        if number in keys_by_line:
            continue
        if handles := _HANDLES.match(line):
            keys = [key for key in handles[1].strip().split(", ") if key in nodes]
            call = _call_after(lines, number, {key.rpartition(":")[0] for key in keys})
            keys_by_line |= dict.fromkeys((number, call), keys) if keys else {}
        elif not line.lstrip().startswith("static inline"):
            for name in _called(line):
                if name in nodes:
                    calls[name].append(number)
    # With no handles, nothing says which of several calls a node went into.
    return keys_by_line | {numbers[0]: [name] for name, numbers in calls.items() if len(numbers) == 1}


def _called(line: str) -> list[str]:
    return [name.removesuffix(".run").removeprefix("call_") for name in _CALL.findall(line)]


def _call_after(lines: Sequence[str], comment: int, kernels: set[str]) -> int:
    """Find the call that a comment is about. A line that fetches the stream can stand between them."""
    near = range(comment + 1, min(comment + 5, len(lines)))
    return next((number for number in near if kernels.intersection(_called(lines[number]))), comment)
