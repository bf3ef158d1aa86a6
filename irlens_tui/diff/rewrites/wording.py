"""The words for a rewrite: `×336  transpose + dot → dot   model.py:15   shapes vary`."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irlens_tui.diff.document import Document
from irlens_tui.diff.result import Change, Diff
from irlens_tui.diff.rewrites.grouping import Missed, Rewrite, Rewrites
from irlens_tui.diff.rewrites.sites import Site
from irlens_tui.diff.rewrites.wiring import edit_in_place
from irlens_tui.diff.words import edited_numbers
from irlens_tui.ir.module_path import ModulePath, dotted, instance_in
from irlens_tui.model.stack import best_frame
from irlens_tui.model.wording import listed, number_ranges, plural

_MAX_OPS_NAMED = 6
_MAX_LINES_NAMED = 4
_MAX_MODULES_NAMED = 3
_MAX_RANGES_NAMED = 4
_LONGEST_EXAMINED = 500_000
"""A pattern takes 0.1 s for each MB of a line, during which the screen cannot draw."""
_MAX_ATTRIBUTES_NAMED = 2
_MAX_VALUE_COLUMNS = 24


class Heading(NamedTuple):
    times: str
    title: str
    origin: str
    varying: str

    def __str__(self) -> str:
        return "   ".join(filter(None, (f"{self.times}  {self.title}", self.origin, self.varying)))


def heading(diff: Diff, rewrite: Rewrite) -> Heading:
    sites = rewrite.sites
    if rewrite.is_plain_text:
        return Heading("±", f"{plural(max(len(sites[0].old), len(sites[0].new)), 'other line')}", "", "")
    times = f"×{len(sites):,} {where(rewrite.modules)}".rstrip()
    return Heading(times, title(diff, rewrite), origin(diff, sites), varying(rewrite))


def where(modules: Sequence[ModulePath]) -> str:
    """Name the modules of some sites: `in layers 0-16, 18-31 and norm`, or `in layers.3.mlp` if it is one."""
    if not any(modules):
        return ""
    if len(set(modules)) == 1:
        return f"in {dotted(modules[0])}"
    numbers: defaultdict[ModulePath, set[int]] = defaultdict(set)
    others = Counter[ModulePath]()
    for module in modules:
        if layer := instance_in(module):
            numbers[layer.series].add(layer.number)
        else:
            others[module] += 1
    if not numbers and () in others:
        return ""
    names = [f"{dotted(series) or 'layers'} {_layer_numbers(layers)}" for series, layers in numbers.items()]
    names += [dotted(module) for module in others if module and module not in numbers]
    if len(names) > _MAX_MODULES_NAMED:
        names[_MAX_MODULES_NAMED - 1 :] = [f"{len(names) - _MAX_MODULES_NAMED + 1} more"]
    elif any(not module or module in numbers for module in others):
        names.append("elsewhere")
    return f"in {listed(names)}"


def _layer_numbers(layers: set[int]) -> str:
    ranges = number_ranges(sorted(layers))
    if ranges.count(",") < _MAX_RANGES_NAMED:
        return ranges
    return f"({len(layers)} of {min(layers)}-{max(layers)})"


def missed_captions(diff: Diff, rewrite: Rewrite) -> list[tuple[str, Missed]]:
    """Word each reason once, with its first place: `missed in layers.17, line 80: …`."""
    by_reason: defaultdict[str, list[Missed]] = defaultdict(list)
    for place in rewrite.missed:
        by_reason[place.reason].append(place)
    captions = []
    for reason, places in by_reason.items():
        line = f"line {diff.old.line_number(places[0].statement)}"
        if len(places) > 1:
            line += f" and {len(places) - 1:,} more"
        modules = where([place.module for place in places])
        at = f"{modules}, {line}" if modules else f"at {line}"
        captions.append((f"missed {at}: {reason}", places[0]))
    return captions


def moves_heading(diff: Diff) -> Heading:
    return Heading("↕", f"{plural(len(diff.moved_lines), 'line')} only moved", "", "")


def overall(rewrites: Rewrites) -> str:
    """Return `1 rewrite at 336 sites`. Moves are no rewrites, and are counted with the diff's lines."""
    return f"{plural(len(rewrites.found), 'rewrite')} at {plural(rewrites.site_count, 'site')}"


def title(diff: Diff, rewrite: Rewrite) -> str:
    site = rewrite.example
    old = _side(diff.old, site.old)
    new = _side(diff.new, site.new)
    if change := edit_in_place(site):
        has_details = change is Change.ATTRIBUTE and _longest_line(diff, rewrite.sites) <= _LONGEST_EXAMINED
        if has_details and (edited := _edited_attributes(diff, rewrite.sites)):
            subject = new if rewrite.added_ops else diff.new.statements[site.new[0]].text.split()[0]
            return f"{subject}: {edited}"
        if has_details and (values := _edited_values(diff, rewrite.sites)):
            return f"{new}: {values}"
        # Source code has no ops, so which of its words are operands is not known.
        is_plain = change in (Change.ATTRIBUTE, Change.REWIRED) and not rewrite.added_ops
        return f"{new} edited" if is_plain else f"{new}: {change.value}"
    old += _constant_value(diff.old, [each.old for each in rewrite.sites])
    new += _constant_value(diff.new, [each.new for each in rewrite.sites])
    if not site.new:
        return f"{old} removed"
    if not site.old:
        return f"{new} added"
    return f"{old} → {new}" if rewrite.removed_ops or rewrite.added_ops else f"{new} edited"


def _longest_line(diff: Diff, sites: Sequence[Site]) -> int:
    return max(len(diff.new.statements[site.new[0]].text) for site in sites)


def _edited_values(diff: Diff, sites: Sequence[Site]) -> str:
    """Return `1e-06 → 1e-05`, if that is all that happened at every site."""
    edits = {edited_numbers(diff, site.old[0], site.new[0]) for site in sites}
    return edits.pop() if len(edits) == 1 else ""


def _constant_value(document: Document, sites: Sequence[list[int]]) -> str:
    """Return ` 0.5`, if this side of every site is one constant with that short value."""
    if any(
        len(members) != 1 or not document.statements[members[0]].op.endswith("constant") for members in sites
    ):
        return ""
    values = {document.graph.op_at(members[0]).attributes.get("value", "") for members in sites}
    value = values.pop()
    if values or not 0 < len(value) <= _MAX_VALUE_COLUMNS:
        return ""
    return f" {value}"


def _edited_attributes(diff: Diff, sites: Sequence[Site]) -> str:
    """Return `sharding removed`, if that is all that happened at every site."""
    old = diff.old.statements
    new = diff.new.statements
    keys = {(old[site.old[0]].key or "", new[site.new[0]].key or "") for site in sites}
    edits = {_attribute_edits(*map(diff.new.dialect.attributes, pair)) for pair in keys}
    return edits.pop() if len(edits) == 1 else ""


def _attribute_edits(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    names = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if "" in names or len(names) > _MAX_ATTRIBUTES_NAMED:
        return ""
    edits = []
    for name in names:
        if name not in before:
            edits.append(f"{name} added")
        else:
            edits.append(f"{name} changed" if name in after else f"{name} removed")
    return ", ".join(edits)


def _side(document: Document, members: list[int]) -> str:
    """Name one side's ops. Those of a function that came or went stand in braces: `fusion {mul + add}`."""
    statements = document.statements
    held = set(members)
    outside: list[str] = []
    inside: list[str] = []
    for index in sorted(members):
        op = statements[index].op
        unit = document.parsed.unit_at(index)
        if unit and unit.start in held and unit.end - 1 in held:
            # Its header and parameters say nothing of what it does.
            if op and op != "parameter" and index != unit.start:
                inside.append(op)
        elif op:
            outside.append(op)
    if inside:
        return f"{_sum(outside) or 'function'} {{{_sum(inside)}}}"
    return _sum(outside) or _without_ops(document, members)


def _sum(ops: Sequence[str]) -> str:
    counts = Counter(ops)
    named = [op if count == 1 else f"{count} {op}" for op, count in counts.items()]
    if len(named) > _MAX_OPS_NAMED:
        # The last op makes the result, so it is always named.
        left_out = sum(list(counts.values())[_MAX_OPS_NAMED - 2 : -1])
        named[_MAX_OPS_NAMED - 2 : -1] = [f"{left_out} more"]
    return " + ".join(named)


def _without_ops(document: Document, members: list[int]) -> str:
    if len(members) != 1:
        return plural(len(members), "line")
    statement = document.statements[members[0]]
    unit = document.parsed.unit_at(members[0])
    if unit is None or unit.start != members[0]:
        is_label = statement.defs and "=" not in statement.text
        return "label" if is_label else "line"
    if statement.defs and document.dialect.is_alias(statement.defs[0]):
        return "alias"
    return "declaration" if unit.end == unit.start + 1 else "signature"


def varying(rewrite: Rewrite) -> str:
    """Return `shapes and attributes vary`, or nothing."""
    return f"{listed(rewrite.variation.varies)} vary" if rewrite.variation.varies else ""


def site_caption(diff: Diff, rewrite: Rewrite, number: int) -> str:
    """Return a caption such as `site 2 of 336   main   model.py:15`."""
    site = rewrite.sites[number]
    odd = rewrite.variation.odd.get(number)
    parts = [
        f"site {number + 1:,} of {len(rewrite.sites):,}",
        diff.unit_name(site.rows),
        origin(diff, [site]),
    ]
    return "   ".join(filter(None, [*parts, oddity(odd) if odd else ""]))


def oddity(aspects: Sequence[str]) -> str:
    return f"odd one out: other {listed(aspects)}"


def origin(diff: Diff, sites: Sequence[Site]) -> str:
    """Name the user's lines behind the sites: `model.py:15, 21`, or `model.py:15 and 9 more`."""
    lines = Counter(filter(None, (_source_line(diff, site) for site in sites)))
    if not lines:
        return ""
    files = {line.file for line in lines}
    if len(files) == 1 and len(lines) <= _MAX_LINES_NAMED:
        return f"{files.pop()}:{', '.join(str(line.number) for line in sorted(lines))}"
    return f"{lines.most_common(1)[0][0]} and {len(lines) - 1} more"


class _SourceLine(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


def _source_line(diff: Diff, site: Site) -> _SourceLine | None:
    """Return the source line of the last statement that has one, since it makes the result."""
    for document, members in ((diff.old, site.old), (diff.new, site.new)):
        for index in reversed(members):
            frame = best_frame(document.frames(index))
            if frame and frame.line:
                return _SourceLine(posixpath.basename(frame.file), frame.line)
    return None
