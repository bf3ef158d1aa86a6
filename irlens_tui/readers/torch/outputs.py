"""What a compile made: its final graphs, and what the ranks of a job should agree on."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import dropwhile, takewhile

from irlens_tui.dialects.collectives import TORCH_WAIT, torch_collective
from irlens_tui.model.program import Call, CompileOutput
from irlens_tui.model.stack import Stack
from irlens_tui.readers.json_text import mapping, mappings, string
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.diagnostics import cache_lookups
from irlens_tui.readers.torch.links import nodes_by_kernel
from irlens_tui.readers.torch.pipeline import Lowering, lowering_stage, sort_records
from irlens_tui.readers.torch.records import TorchRecord
from irlens_tui.readers.torch.sections import TraceSection
from irlens_tui.readers.torch.tracebacks import call_stacks

_CALL = re.compile(r"\n +(?:\w+ = )?torch\.ops\.((\w+\.\w+)(?:\.\w+)?)\(")
"""`    buf5 = torch.ops._c10d_functional.all_gather_into_tensor.default(`"""
_GRAPH_STAGES = range(names.POST_GRAD_IN, names.WRAPPER)


def final_graphs(records: Sequence[TorchRecord], under_vllm: bool) -> list[Hashable]:
    """Return the keys of the last graphs that these records hold.

    vLLM lowers the pieces of Dynamo's graph in other sections, so that graph itself is not final.
    """
    finals: list[TorchRecord | None] = []
    for subgraph in dict.fromkeys(record.subgraph for record in records):
        graphs, _ = sort_records(record for record in records if record.subgraph == subgraph)
        for graph in graphs:
            traced = {record.name: record for record in graph.records if record.name in names.TRACING}
            last_traced = None if under_vllm else next(reversed(traced.values()), None)
            finals.append(_last_graph(graph.forward) or traced.get(names.FORWARD) or last_traced)
            finals.append(_last_graph(graph.backward) or traced.get(names.BACKWARD))
    return list(dict.fromkeys(record.key for record in finals if record))


def _last_graph(lowering: Lowering | None) -> TorchRecord | None:
    records = reversed(lowering.records) if lowering else ()
    return next((record for record in records if lowering_stage(record.name) in _GRAPH_STAGES), None)


def node_stacks(records: Sequence[TorchRecord], graph: Hashable) -> dict[str, list[Stack]]:
    """Map each node of a graph to its stacks.

    They come from the provenance records that follow the graph, before the next run of Inductor begins.
    """
    later = list(dropwhile(lambda record: record.key != graph, records))[1:]
    following = takewhile(lambda record: lowering_stage(record.name) not in _GRAPH_STAGES, later)
    logged = {r.name: r.json() for r in following if r.name in (names.NODE_MAPPINGS, names.KERNEL_STACKS)}
    stacks = call_stacks(logged.get(names.KERNEL_STACKS))
    stacks_by_node: dict[str, list[Stack]] = {}
    for kernel, nodes in nodes_by_kernel(logged.get(names.NODE_MAPPINGS)).items():
        for node in nodes:
            stacks_by_node.setdefault(node, []).extend(stacks.get(kernel, ()))
    return stacks_by_node


def output(section: TraceSection) -> CompileOutput:
    records = section.records
    code = [record for record in records if record.name == names.OUTPUT_CODE]
    return CompileOutput(
        section.cached,
        tuple(lookup.brief for lookup in cache_lookups(records)),
        tuple(record.key for record in code),
        _schedule(records),
        partial(_calls, code),
        _tensors(records),
        _captured_nothing(section),
    )


def _captured_nothing(section: TraceSection) -> bool:
    logged = {record.name for record in section.records}
    settings = section.origin.settings
    would_show_graph = names.METRICS in logged if settings is None else "graph_code" in settings
    return would_show_graph and logged.isdisjoint(names.TRACING)


def _schedule(records: Sequence[TorchRecord]) -> tuple[str, ...] | None:
    lists = [record.json() for record in records if record.name == names.SCHEDULE]
    if not lists or not all(isinstance(listed, list) for listed in lists):
        return None
    return tuple(_short(str(op)) for listed in lists for op in listed)


def _calls(code: Sequence[TorchRecord]) -> list[Call] | None:
    texts = [record.text("python") for record in code]
    if not texts or any(text.incomplete for text in texts):
        return None
    return [call for text in texts for call in _collectives_and_waits(text.content)]


def _collectives_and_waits(code: str) -> Iterator[Call]:
    line = 0
    counted_to = 0
    for call in _CALL.finditer(code):
        overload, op = call.groups()
        if op == TORCH_WAIT or torch_collective(op):
            line += code.count("\n", counted_to, call.end())
            counted_to = call.end()
            yield Call(_short(overload), line)


def _short(op: str) -> str:
    return op.removeprefix("torch.ops.").removeprefix("_c10d_functional.").removesuffix(".default")


def _tensors(records: Sequence[TorchRecord]) -> tuple[tuple[str, str], ...] | None:
    lists = [mapping(record.json()).get("ops") for record in records if record.name == names.TENSOR_META]
    ops = [op for listed in lists for op in mappings(listed)]
    if not all(isinstance(listed, list) for listed in lists) or not any("outputs" in op for op in ops):
        return None
    return tuple((_short(string(op.get("name"))), _described(op.get("outputs"))) for op in ops)


def _described(outputs: object) -> str:
    """Describe the output tensors, as in `float16[1024, 1024] stride [1024, 1]`."""
    tensors = [output for output in mappings(outputs) if output.get("dtype") or output.get("shape")]
    return ", ".join(
        f"{output.get('dtype') or ''}{output.get('shape')} stride {output.get('stride')}"
        for output in tensors
    )
