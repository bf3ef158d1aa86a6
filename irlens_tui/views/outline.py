"""The outline of a model: its modules, with equal layers folded and the odd ones out compared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from irlens_tui.diff.document import Document
from irlens_tui.diff.words import compact
from irlens_tui.ir.module_path import ModulePath, dotted, instance_in
from irlens_tui.model.program import FinalGraphs
from irlens_tui.model.wording import first_few, number_ranges, plural
from irlens_tui.report.page import Parts, Section, Target, paragraph, text_line
from irlens_tui.views.targets import GoTo, InStep
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.workspace import Workspace

if TYPE_CHECKING:
    from irlens_tui.analysis.model.outline import ModelOutline, Module
    from irlens_tui.ir.graph import Op, Value

UNPLACED = "(unplaced)"

_LINES_SHOWN = 12
_KINDS_SHOWN = 4
_WEIGHTS_SHOWN = 4
_METHODS = {
    "scopes": "Ops are placed by the scopes that the text records.",
    "weights": "Only weights have names here, so an op is in the innermost module whose weights surround it.",
    "repeats": "The text names no modules, so layers were found from the order in which it reads its inputs.",
}


def outline_records(outline: ModelOutline) -> Iterator[dict[str, object]]:
    modules = list(outline.root.descendants())
    if outline.unplaced.ops or outline.unplaced.weights:
        modules.append(outline.unplaced)
    for module in modules:
        first = module.first_op
        yield {
            "path": dotted(module.path) or UNPLACED,
            "ops": module.op_count,
            "first_line": first and outline.document.line_number(first.index),
            "same_as": module.same_as and dotted(module.same_as.path),
            "parameters": {
                value.name.removeprefix("%"): value.source_name or None for value in module.weights
            },
        }


class OutlinePage:
    def __init__(self, outline: ModelOutline, unfolds: bool = False) -> None:
        """Start each series of layers folded, or with `unfolds` open."""
        self._unfolds = unfolds
        self._outline = outline

    def sections(self) -> list[Section]:
        outline = self._outline
        sections = self._children(outline.root)
        if outline.unplaced.first_op:
            sections.append(self._unplaced())
        note = _METHODS[outline.method]
        if not outline.root.children:
            note = "The text names no modules, and no layers repeat in it."
        if outline.constant_count:
            note += f" Left out: {plural(outline.constant_count, 'constant op')}."
        return [*sections, text_line(""), paragraph(note, "faint")]

    def _children(self, parent: Module) -> list[Section]:
        by_series: defaultdict[tuple[ModulePath, bool], list[Module]] = defaultdict(list)
        for child in parent.children:
            instance = instance_in(child.path, len(parent.path))
            by_series[instance.series if instance else child.path, bool(instance)].append(child)
        sections = []
        for (series, _), modules in by_series.items():
            if len(modules) > 1:
                sections.append(self._series(series[-1] if series else "", modules))
            else:
                sections.append(self._module(modules[0], modules[0].path[-1]))
        return sections

    def _module(self, module: Module, name: str) -> Section:
        if len(module.children) > 1 and all(child.path[-1].isdecimal() for child in module.children):
            return self._series(name, module.children, module)
        if len(module.children) == 1 and not module.weights and module.ops == module.children[0].ops:
            return self._module(module.children[0], f"{name}.{module.children[0].path[-1]}")
        children = self._children(module)
        parts = [(name, ""), *self._figures(module)]
        target = None if children else self._target(module.first_op)
        return Section(parts, children, open=True, target=target, name=dotted(module.path))

    def _figures(self, module: Module) -> Parts:
        figures = [plural(module.op_count, "op")]
        if first := module.first_op:
            figures.append(f"line {self._outline.document.line_number(first.index)}")
        if self._outline.method != "repeats":
            weights = [
                f"{value.source_path[-1]} is {value.name}" for value in module.weights if _is_renamed(value)
            ]
            figures.append(first_few(weights, _WEIGHTS_SHOWN))
        return [(f"   {figure}", "faint") for figure in figures if figure]

    def _series(self, name: str, modules: Sequence[Module], holder: Module | None = None) -> Section:
        """Fold numbered modules into one row. It opens on the commonest kind, and then each other kind."""
        by_first: defaultdict[Module, list[Module]] = defaultdict(list)
        for module in sorted(modules, key=_number):
            by_first[module.same_as or module].append(module)
        usual, *odd_kinds = sorted(by_first.values(), key=len, reverse=True)
        parts = [(name, ""), (f" ×{len(modules)}", "key")]
        odd = [module for kind in odd_kinds for module in kind]
        if len(usual) == 1:
            parts.append((" (no two are equal)", "faint"))
        elif odd:
            parts.append((f" ({_numbers(odd)} {'differs' if len(odd) == 1 else 'differ'})", "warning"))
        inside = sum(module.op_count for module in modules)
        parts.append((f"   {plural(inside, 'op')}", "faint"))
        if holder and holder.op_count > inside:
            parts.append((f", and {holder.op_count - inside:,} unplaced between them", "faint"))
        rows = [self._module(usual[0], _label(usual))]
        if len(usual) == 1 and len(modules) <= _KINDS_SHOWN:  # They are parts of a layer, rather than layers.
            rows += [self._module(module, _label([module])) for module in odd]
            return Section(parts, rows, open=True, name=f"{dotted(usual[0].path)} series")
        rows += [
            self._odd_kind(usual[0], kind, is_open=at < _KINDS_SHOWN) for at, kind in enumerate(odd_kinds)
        ]
        return Section(parts, rows, open=self._unfolds, name=f"{dotted(usual[0].path)} series")

    def _odd_kind(self, usual: Module, kind: Sequence[Module], is_open: bool) -> Section:
        lines = []
        for op, is_added in self._outline.differences(usual, kind[0]):
            lines.append(self._line(op, "+" if is_added else "-"))
        if not lines:
            lines.append(
                text_line("It has the same ops, but they read each other or are used in another way.")
            )
        parts = [
            (_label(kind), "warning"),
            (f"   against {_label([usual])}", ""),
            *self._figures(kind[0])[:2],
        ]
        return Section(parts, _first_lines(lines, is_open), open=is_open, name=dotted(kind[0].path))

    def _unplaced(self) -> Section:
        module = self._outline.unplaced
        lines = [self._line(op, "") for op in module.computing_ops]
        parts = [(UNPLACED, ""), (f"   {plural(module.op_count, 'op')}", "faint")]
        return Section(parts, lines, name=UNPLACED)

    def _line(self, op: Op, sign: str) -> Section:
        document = self._outline.document
        role = {"+": "plus", "-": "minus"}.get(sign, "faint")
        number = (f"{sign}{document.line_number(op.index)}  ", role)
        return Section([number, (compact(document, op.index).strip(), "")], target=self._target(op))

    def _target(self, op: Op | None) -> Target | None:
        return InStep(True, op.index) if op else None


def _is_renamed(value: Value) -> bool:
    """Say whether a weight's name in the text hides what it is, as `arg7_1` does."""
    return value.source_path[-1] not in value.name


def _first_lines(lines: list[Section], is_open: bool) -> list[Section]:
    rest = lines[_LINES_SHOWN:]
    if not is_open or len(rest) < 2:
        return lines
    return [*lines[:_LINES_SHOWN], Section([(f"and {plural(len(rest), 'more line')}", "faint")], rest)]


def _number(module: Module) -> int:
    instance = instance_in(module.path, len(module.path) - 1)
    assert instance is not None
    return instance.number


def _numbers(modules: Sequence[Module]) -> str:
    return number_ranges(sorted(map(_number, modules)))


def _label(kind: Sequence[Module]) -> str:
    """Name equal layers after the first, as in `layers.0 (also 1-16, 18-31)`."""
    path = kind[0].path
    name = dotted(path[-2:] if path[-1].isdecimal() else path[-1:])
    if len(kind) == 1:
        return name
    return f"{name} (also {_numbers(kind[1:])})"


def outline_lines(sections: Sequence[Section], depth: int = 0) -> Iterator[str]:
    """Write the outline as text, without what is folded."""
    for section in sections:
        yield "  " * depth + "".join(text for text, _ in section.parts)
        if section.open:
            yield from outline_lines(section.children, depth + 1)


def _sections(workspace: Workspace, request: Request) -> list[Section]:
    from irlens_tui.analysis.model.outline import ModelOutline

    text = request.entry.node.text if request.entry else None
    document = Document(text()) if text else None
    if document is None or document.placement is None:
        hint = paragraph("Select a graph in FX, HLO or StableHLO to see its modules.", "faint")
        return [*_links_to_final_graphs(workspace, request.entry), hint]
    return OutlinePage(ModelOutline(document)).sections()


def _links_to_final_graphs(workspace: Workspace, entry: Entry | None) -> Iterator[Section]:
    """Offer the final graphs of the compile or module that `entry` is in."""
    from irlens_tui.analysis.program.collectives import final_steps
    from irlens_tui.analysis.program.logs import logs_in

    for container, log in logs_in(workspace, FinalGraphs, None):
        if is_within(entry, container):
            for step in final_steps(workspace, container, log):
                yield Section([("Go to the final graph, ", ""), (step.id, "accent")], target=GoTo(step))


VIEW = View(sections=_sections, subject=lambda workspace, entry: entry)
