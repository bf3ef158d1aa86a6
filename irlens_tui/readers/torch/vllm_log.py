"""vLLM inside a log: model, subgraph, compile range. Only its position ties a graph to them."""

from collections.abc import Mapping
from typing import Any

from irlens_tui.model.node import Node
from irlens_tui.readers.json_text import integer, mapping, string
from irlens_tui.readers.torch import names, notes
from irlens_tui.readers.torch.records import TorchRecord
from irlens_tui.readers.torch.sections import NO_ID, CompileId, ProcessInfo, TraceSection

_OF_MODEL = ("vllm_patterns.", "vllm_piecewise_split_graph", names.VLLM_END)


class Part(TraceSection):
    """A model, or one of its subgraphs."""

    def __init__(self, first: TorchRecord, origin: ProcessInfo, name: str, family: str) -> None:
        super().__init__(first, origin, family)
        self._name = name
        self._family = family

    def node(self) -> Node:
        node = super().node()._replace(name=self._name, label="", what=f"vLLM {self._family}")
        return node._replace(order=0, note="", family=self._family)


class Range(TraceSection):
    under_vllm = True

    def __init__(
        self, first: TorchRecord, subgraph: Part, start: Mapping[str, Any], compile_id: CompileId
    ) -> None:
        super().__init__(first, subgraph.origin._replace(parent=subgraph.key, pid=None))
        self.subgraph = subgraph
        self.compile_id = compile_id
        self.ended = False
        self._start = start

    def node(self) -> Node:
        low, high = (integer(self._start.get(f"compile_range_{end}")) for end in ("start", "end"))
        label = "range"
        if low is not None:
            label = f"size {low}" if low == high else f"range {low}-{high}"
        node = super().node()._replace(note=notes.CACHE_HIT if self.cached else "")
        if self.ended and len(self.records) == 1:
            node = node._replace(marks=(*node.marks, "reused"), note=notes.REUSED)
        return node._replace(
            name=label,
            label="",
            what="batch sizes",
            order=0,
            family="range",
            details=lambda: self._start,
        )


class Models:
    """Follows the model that is being compiled, to say which records are its."""

    def __init__(self, touched: dict[TraceSection, None]) -> None:
        """Take `touched`, which collects the sections that change without getting a record, parents first."""
        self._touched = touched
        self._model: Part | None = None
        self._subgraphs: dict[str, Part] = {}
        self._range: Range | None = None

    def forget(self) -> None:
        """Forget the current model, since another process writes from here on."""
        self._model = self._range = None

    def section_for(
        self, record: TorchRecord, compile_id: CompileId, value: object, origin: ProcessInfo
    ) -> TraceSection | None:
        """Return the vLLM section that a record belongs to, if any.

        `value` is the payload of a config or of a range's start.
        """
        name = record.name
        if name in (names.VLLM_CONFIG, names.VLLM_RANGE, names.VLLM_END):
            self._end_range()
        elif name in (names.START, names.DYNAMO_GRAPH):
            self._range = None
        if name == names.VLLM_CONFIG or (name == names.VLLM_RANGE and self._model is None):
            prefix = string(mapping(value).get("prefix"))
            self._model = Part(record, origin, prefix or "model", "model")
            self._subgraphs = {}
            self._touched[self._model] = None
        if self._model is None:
            return None
        if name == names.VLLM_CONFIG or name.startswith(_OF_MODEL):
            return self._model
        if name == names.VLLM_RANGE:
            self._range = Range(
                record, self._subgraph(self._model, record, value), mapping(value), compile_id
            )
        if self._range is None or names.is_dynamos(name) or compile_id not in (NO_ID, self._range.compile_id):
            return None
        return self._range.subgraph if name.startswith("vllm_submod_") else self._range

    def _subgraph(self, model: Part, record: TorchRecord, start: object) -> Part:
        name = string(mapping(start).get("submod_name")) or "subgraph"
        if name not in self._subgraphs:
            origin = model.origin._replace(parent=model.key, pid=None)
            self._subgraphs[name] = Part(record, origin, name, "subgraph")
            self._touched[self._subgraphs[name]] = None
        return self._subgraphs[name]

    def _end_range(self) -> None:
        if self._range:
            self._range.ended = True
            self._touched[self._range] = None
        self._range = None
