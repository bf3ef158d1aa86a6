"""The nodes below a compile: each stage as a step against its base, then kernels and artifacts."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

from irlens_tui.model.node import Node, StepInput
from irlens_tui.model.text import LazyText, Text
from irlens_tui.readers.torch import names, notes
from irlens_tui.readers.torch.code import kernel_nodes
from irlens_tui.readers.torch.graph_text import input_types, up_to_body
from irlens_tui.readers.torch.links import linked
from irlens_tui.readers.torch.pipeline import Lowering, TracedGraph, lowering_stage, pass_number, sort_records
from irlens_tui.readers.torch.records import TorchRecord, envelopes

_HEADLINES = (names.RECOMPILE_REASONS, names.GRAPH_BREAK, names.ERROR, names.LIMIT_WARNING, "vllm_")
"""The artifacts that are not tucked away in a group."""
_UNNAMED = "Inductor changed the graph here outside any pass that it names, or inside a subgraph."
_STEPS, _GROUPS, _HEADLINE, _KERNELS, _ARTIFACTS = range(5)


def section_nodes(key: Hashable, records: Sequence[TorchRecord], under_vllm: bool = False) -> list[Node]:
    by_subgraph: defaultdict[str, list[TorchRecord]] = defaultdict(list)
    for record in records:
        by_subgraph[record.subgraph].append(record)
    layout = _Layout(under_vllm)
    layout.add_section(key, by_subgraph.pop("", []))
    for name, subgraph_records in by_subgraph.items():
        layout.add_section(layout.group(key, name, tag="subgraph"), subgraph_records)
    return layout.nodes


def _identity(graph: TracedGraph) -> tuple[Hashable, ...]:
    """Return the keys that pair a graph between runs: its text, its input types, then its first stage."""
    lowered = graph.forward or graph.backward
    records = graph.records or (lowered.records if lowered else [])
    first = next((record for record in records if record.name.endswith("_graph")), None)
    if first is None:
        return ()
    text = first.text("fx").content
    return (hash(text), (first.name, *input_types(text)), first.name)


def _traced_from(text: LazyText, named: TorchRecord) -> Text:
    return text()._replace(traced_from=partial(_signature, named))


def _signature(graph: TorchRecord) -> Text:
    return Text(up_to_body(graph.text("fx").content), "fx")


class _Layout:
    def __init__(self, under_vllm: bool) -> None:
        self.nodes: list[Node] = []
        self._under_vllm = under_vllm
        self._groups: set[Hashable] = set()
        self._befores: dict[str, TorchRecord] = {}

    def group(
        self, parent: Hashable, name: str, order: int = _GROUPS, note: str = "", tag: str = ""
    ) -> Hashable:
        key = (parent, tag, name)
        if key not in self._groups:
            self._groups.add(key)
            self.nodes.append(Node(key, parent, name, order=order, note=note))
        return key

    def add_section(self, key: Hashable, records: Sequence[TorchRecord]) -> None:
        graphs, artifacts = sort_records(records)
        # Stderr does not say that a graph was split, but the later pieces come without a graph of Dynamo's.
        split = any(record.name == names.DDP_SPLIT for record in artifacts) or (
            bool(graphs)
            and names.DYNAMO_GRAPH in graphs[0].stages
            and any(graph.stages and names.DYNAMO_GRAPH not in graph.stages for graph in graphs)
        )
        is_unordered = any(graph.detached and graph.forward and graph.forward.cached for graph in graphs)
        for number, graph in enumerate(graphs, 1):
            if is_unordered:
                self._add_loaded_graph(key, number, graph, split)
                continue
            # The first has no group, so that its ids stay as they are when a second one is logged.
            note = notes.DETACHED if graph.detached else ""
            self._add_graph(
                key if number == 1 else self.group(key, f"graph_{number}", note=note), graph, split
            )
        self._add_artifacts(key, artifacts)

    def _add_loaded_graph(self, parent: Hashable, number: int, graph: TracedGraph, split: bool) -> None:
        """Add a cached graph, which is paired between runs by its content.

        vLLM loads cached graphs on several threads, so their numbers differ between two warm starts.
        """
        key = self.group(parent, f"graph_{number}", note=notes.DETACHED if graph.detached else "")
        self.nodes[-1] = self.nodes[-1]._replace(identity=_identity(graph))
        self._add_graph(key, graph, split)

    def _add_graph(self, key: Hashable, graph: TracedGraph, split: bool) -> None:
        def home(direction: str) -> Hashable:
            return self.group(key, direction) if graph.trains else key

        first_node = len(self.nodes)
        previous: TorchRecord | None = None
        pre_grad = None
        halves: dict[str, TorchRecord] = {}
        last_pass = None
        for record in graph.records:
            name = record.name
            base = previous
            note = ""
            if split and name != names.DYNAMO_GRAPH and (base is None or base.name == names.DYNAMO_GRAPH):
                base = None
                note = notes.DDP_PIECE
            if name.startswith(names.INDUCTOR_PASS):
                self._add_inductor_pass(key, record, last_pass or previous)
                last_pass = record
            elif name in (names.FORWARD, names.BACKWARD):
                halves[name] = record
                half = home("forward" if name == names.FORWARD else "backward")
                self._add_step(half, record, last_pass or base, note)
            elif name in names.TRACING:
                self._add_step(key, record, base, note)
                self._follow_passes(last_pass)
                last_pass = None
                previous = record
                pre_grad = record if name in names.BEFORE_PRE_GRAD else None
            elif match := names.VLLM_PASS.fullmatch(name):
                self._add_pass(key, record, pre_grad, match[2], notes.PRE_GRAD_PASS)
                pre_grad = pre_grad and record
            else:
                self._add_paired(key, record)
        if graph.forward:
            self._add_lowering(home("forward"), graph.forward, halves.get(names.FORWARD, previous))
        if graph.backward:
            self._add_lowering(home("backward"), graph.backward, halves.get(names.BACKWARD))
        # Under DDP, Dynamo's own graph is that of all the pieces together.
        with_names = [record for record in graph.records if record.name in names.WITH_INPUT_NAMES]
        if with_names and not (split and with_names[-1].name == names.DYNAMO_GRAPH):
            self._name_inputs(first_node, with_names[-1])

    def _name_inputs(self, first_node: int, named: TorchRecord) -> None:
        """Tell the steps from this node on which graph knows their inputs by the names in the model."""
        for position, node in enumerate(self.nodes[first_node:], first_node):
            if node.kind == "step" and node.text:
                self.nodes[position] = node._replace(text=partial(_traced_from, node.text, named))

    def _add_lowering(self, key: Hashable, lowering: Lowering, previous: TorchRecord | None) -> None:
        cached = lowering.cached
        graph: TorchRecord | None = None
        """The latest post-grad graph."""
        before_passes: TorchRecord | None = None
        artifacts = []
        for record in lowering.records:
            stage = lowering_stage(record.name)
            if record.name.startswith(names.INDUCTOR_PASS):
                self._add_inductor_pass(key, record, graph or previous)
                before_passes = before_passes or graph
                graph = record
            elif stage is None and names.pair_side(record.name):
                self._add_paired(key, record)
            elif stage is None or stage == names.REPRO:
                artifacts.append(record)
            elif stage >= names.WRAPPER:
                self._add_code(key, record, graph, lowering, notes.CACHE_HIT if cached else notes.NO_GRAPH)
            else:
                if stage == names.PASS:
                    self._add_post_grad_pass(key, record, graph)
                    before_passes = before_passes or graph
                elif before_passes and graph:
                    self._add_step(key, record, before_passes, notes.ALL_PASSES)
                    self._follow_passes(graph)
                    before_passes = None
                elif graph is None and cached and stage != names.POST_GRAD_IN:
                    self._add_step(key, record, None, notes.CACHE_HIT)
                else:
                    hides_passes = self._under_vllm and graph and lowering.pass_number < 0
                    self._add_step(
                        key, record, graph or previous, notes.RELEASED_VLLM if hides_passes else ""
                    )
                graph = record
        self._add_artifacts(key, artifacts)

    def _add_step(
        self, parent: Hashable, record: TorchRecord, base: TorchRecord | None, note: str = ""
    ) -> None:
        text = partial(record.text, "fx")
        node = Node(record.key, parent, record.name, "step", note=note, text=text)
        # AOTAutograd traces Dynamo's Python-level graph anew, into ATen ops.
        is_traced = base is not None and base.name in names.TRACING and not base.name.startswith("aot_")
        translates = is_traced and record.name.startswith("aot_")
        if record.name in names.SYNONYMS:
            node = node._replace(identity=(record.name, names.SYNONYMS[record.name]))
        step_input = StepInput(base and base.key, is_translated=translates)
        self.nodes.append(node._replace(input=step_input, is_result=record.name in names.AFTER_POST_GRAD))

    def _add_inductor_pass(self, parent: Hashable, record: TorchRecord, base: TorchRecord | None) -> None:
        name = record.name.removeprefix(names.INDUCTOR_PASS)
        note = _UNNAMED if record.name == names.UNNAMED_PASSES else ""
        text = partial(record.text, "fx")
        self.nodes.append(
            Node(record.key, parent, name, "step", note=note, text=text, input=StepInput(base and base.key))
        )

    def _follow_passes(self, last_pass: TorchRecord | None) -> None:
        """Tell the step just added which pass ran last, since its base is the stage before all of them."""
        if last_pass:
            step = self.nodes[-1]
            self.nodes[-1] = step._replace(input=step.input._replace(previous_step=last_pass.key))

    def _add_paired(self, parent: Hashable, record: TorchRecord) -> None:
        side, subject = names.pair_side(record.name) or ("", "")
        base = self._befores.pop(subject, None)
        if side == "before":
            base = None
            self._befores[subject] = record
        note = notes.NO_BEFORE if side == "after" and base is None else ""
        self.nodes.append(
            Node(
                record.key,
                parent,
                record.name,
                "step",
                note=note,
                text=record.text,
                input=StepInput(base and base.key),
            )
        )

    def _add_post_grad_pass(self, parent: Hashable, record: TorchRecord, base: TorchRecord | None) -> None:
        match = names.VLLM_PASS.fullmatch(record.name)
        if match is None:
            self._add_step(parent, record, base, notes.WITH_INDUCTOR if base else notes.NO_BEFORE)
            return
        number = int(match[1])
        before = pass_number(base.name) if base else None
        label = f"{number} {match[2]}"
        caveats = []
        if base is not None and before is None:
            label = f"{number} Inductor + {match[2]}"
            caveats.append(notes.WITH_INDUCTOR)
        if number > (-1 if before is None else before) + 1:
            caveats.append(notes.SKIPPED_PASSES)
        self._add_pass(parent, record, base, match[2], " ".join(caveats), label)

    def _add_pass(
        self,
        parent: Hashable,
        record: TorchRecord,
        base: TorchRecord | None,
        name: str,
        note: str,
        label: str = "",
    ) -> None:
        """Add a pass. Its number is no part of its name, since it has other numbers in other ranges."""
        self.nodes.append(
            Node(
                record.key,
                parent,
                name,
                "step",
                slug=record.name.partition(".")[2],
                label=label,
                note=note if base else notes.NO_BEFORE,
                text=partial(record.text, "fx"),
                input=StepInput(base and base.key),
            )
        )

    def _add_code(
        self,
        parent: Hashable,
        record: TorchRecord,
        graph: TorchRecord | None,
        lowering: Lowering,
        why_alone: str,
    ) -> None:
        text = code = partial(record.text, names.CODE[record.name])
        if graph:
            mappings = next((r.json for r in lowering.records if r.name == names.NODE_MAPPINGS), None)
            text = partial(linked, code, partial(graph.text, "fx"), mappings)
        note = "" if graph else why_alone
        self.nodes.append(
            Node(
                record.key,
                parent,
                record.name,
                "step",
                note=note,
                text=text,
                input=StepInput(graph and graph.key),
            )
        )
        if record.kernels:
            group = self.group(parent, "kernels", _KERNELS)
            stack_traces = next((r.json for r in lowering.records if r.name == names.KERNEL_STACKS), None)
            self.nodes += kernel_nodes(record.key, group, record.kernels, code, stack_traces)

    def _add_artifacts(self, parent: Hashable, records: Sequence[TorchRecord]) -> None:
        bulk = [record for record in records if record.name == names.BULK]
        for record in records:
            if record.name == names.BULK and record is not bulk[0]:
                continue
            headline = record.name.startswith(_HEADLINES)
            home = parent if headline else self.group(parent, "artifacts", _ARTIFACTS)
            self.nodes.append(
                Node(
                    record.key,
                    home,
                    record.name,
                    "artifact",
                    order=_HEADLINE,
                    text=partial(envelopes, bulk) if record.name == names.BULK else record.text,
                    has_failure=record.name == names.ERROR,
                    may_be_code=names.may_be_code(record.name),
                    stem=names.artifact_stem(record.name),
                )
            )
