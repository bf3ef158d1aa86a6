"""Prepares a step for the viewer, off the UI thread."""

import re
from typing import NamedTuple

from irlens_tui.diff.comparison import Comparison
from irlens_tui.diff.rewrites.grouping import find_rewrites
from irlens_tui.model.node import Node
from irlens_tui.model.progress import report_progress
from irlens_tui.report.page import Parts
from irlens_tui.report.verdict import verdict_clauses
from irlens_tui.ui.viewer.colouring import lexer_for
from irlens_tui.ui.viewer.linked_sheet import LinkedSheet
from irlens_tui.ui.viewer.looks import Arrangement
from irlens_tui.ui.viewer.rewrite_sheet import RewriteSheet
from irlens_tui.ui.viewer.sheet import Sheet
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.pairs import Basis, Pair
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace


class Step(NamedTuple):
    entry: Entry
    node: Node
    """The entry's node when this was made; a growing trace can replace it."""
    pair: Pair
    sheet: Sheet
    rewrites: RewriteSheet | None
    titles: tuple[str, str]
    notes: Parts
    verdict: list[str]

    @property
    def is_overview(self) -> bool:
        return is_container(self.entry)

    def looks_like(self, other: "Step") -> bool:
        texts, other_texts = (
            [side and side.text.content for side in (step.sheet.comparison.old, step.sheet.comparison.new)]
            for step in (self, other)
        )
        return texts == other_texts and self.notes == other.notes


def is_container(entry: Entry) -> bool:
    return not entry.node.text and entry.node.kind in ("group", "kernel")


def load_step(workspace: Workspace, entry: Entry, basis: Basis, arrangement: Arrangement) -> Step:
    node = entry.node
    pair = workspace.pair(entry, basis)
    has_text = node.text or node.kind == "step"
    comparison = workspace.compare(pair, basis.raw) if has_text else Comparison("unknown", None, None)
    report_progress("laying out")
    titles = _titles(pair)
    if comparison.new is None and comparison.diff is None and comparison.old and pair.is_step:
        titles = f"{titles[0]}, the input of {titles[1]}", titles[1]
    sheet = LinkedSheet(comparison) if comparison.status == "lowered" else Sheet(comparison)
    if node.input.is_translated and pair.is_step and comparison.status == "changed" and not basis.raw:
        linked = LinkedSheet(comparison._replace(status="lowered", diff=None))
        if linked.links.linked:
            sheet = linked
            comparison = linked.comparison
    sheet.arrange(arrangement)
    for document in filter(None, (comparison.old, comparison.new)):
        lexer_for(document.language)
    _ = sheet.row_number
    rewrites = repeating = None
    if comparison.diff and comparison.diff.changes:
        report_progress("finding the rewrites")
        grouped = find_rewrites(comparison.diff)
        rewrites = RewriteSheet(sheet, grouped)
        repeating = grouped if grouped.repeat else None
        rewrites.arrange(arrangement)
    is_compared = has_text and (pair.old_text or pair.between_runs or comparison.damaged)
    verdict = verdict_clauses(comparison, repeating) if is_compared else []
    if node.input.is_translated and sheet.links:
        verdict = ["translated to other ops", "r diffs the text"]
    # A note is loud only where the diff may not be what it seems.
    is_doubtful = comparison.status == "unknown" or any(above.node.marks for above in entry.lineage())
    notes = [(note, "warning" if is_doubtful else "faint") for note in _notes(entry)]
    notes += [(f"Remark at {remark}", "accent") for remark in (node.remarks() if node.remarks else ())]
    notes += [(warning, "warning") for warning in comparison.warnings]
    return Step(entry, node, pair, sheet, rewrites, titles=titles, notes=notes, verdict=verdict)


def _notes(entry: Entry) -> list[str]:
    """Collect the notes of a step and of its containers, such as why passes are missing."""
    notes = []
    said = set[str]()
    for above in reversed(entry.lineage()):
        if above is not entry and above.node.kind == entry.node.kind == "step":
            continue  # That note is about the pass that ran this one.
        sentences = [part for part in re.split(r"(?<=\.) ", above.node.note) if part and part not in said]
        said.update(sentences)
        if sentences:
            notes.append(" ".join(sentences))
    return notes


def _titles(pair: Pair) -> tuple[str, str]:
    if pair.files:
        return pair.files
    if pair.between_runs:
        sides = (("old", pair.old), ("new", pair.new))
        old, new = (f"{side}: {entry.label}" if entry else f"{side}: absent" for side, entry in sides)
        return old, new
    if pair.old is None or pair.new is None:
        return "before" if pair.old_text else "", pair.entry.label
    if pair.is_step:
        return pair.old.label, pair.new.label
    # Two variants' steps have one name, so each is called by the part of its path that differs.
    left = Labels().path(pair.old)
    right = Labels().path(pair.new)
    levels = enumerate(zip(pair.old.lineage(), pair.new.lineage(), strict=False))
    common = next((at for at, (a, b) in levels if a is not b), -1)
    return " ▸ ".join(left[common:]), " ▸ ".join(right[common:])
