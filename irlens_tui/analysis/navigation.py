"""Where the keys that move between steps lead. These may read the input, so not for the UI thread."""

from collections.abc import Iterator
from itertools import islice

from irlens_tui.analysis.gpu.subjects import compiled_kernels
from irlens_tui.diff.result import Diff, Status
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import RANK, WINNER
from irlens_tui.workspace.pairing import counterpart
from irlens_tui.workspace.pairs import Basis, Pair
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.workspace import Workspace

_TRIED_FOR_OPENING = 200
_TRIED_IN_TWO_RUNS = 2000
_DULL_STEPS_PASSED = 3
"""How many changed steps are passed over for a telling one."""


def steps_from(workspace: Workspace, start: Entry, direction: int) -> Iterator[Entry]:
    """Yield the steps after an entry in tree order, or those before it, nearest first."""
    walk = _after(workspace, start) if direction > 0 else _before(workspace, start)
    return (entry for entry in walk if entry.node.kind == "step")


def _after(workspace: Workspace, start: Entry) -> Iterator[Entry]:
    yield from workspace.tree.walk(start)
    for entry in reversed(start.lineage()):
        siblings = entry.parent.children if entry.parent else []
        for sibling in siblings[siblings.index(entry) + 1 :] if entry in siblings else ():
            yield sibling
            yield from workspace.tree.walk(sibling)


def _before(workspace: Workspace, start: Entry) -> Iterator[Entry]:
    for entry in reversed(start.lineage()):
        if entry is not start:
            yield entry
        siblings = entry.parent.children if entry.parent else []
        for sibling in reversed(siblings[: siblings.index(entry)] if entry in siblings else []):
            yield from _backwards(workspace, sibling)


def _backwards(workspace: Workspace, top: Entry) -> Iterator[Entry]:
    checkpoint()
    for child in reversed(workspace.tree.children(top)):
        yield from _backwards(workspace, child)
    yield top


def family_of(entry: Entry) -> tuple[Entry, list[Entry]] | None:
    """Return the nearest entry at or above this one that has alternatives, and all of them."""
    for member in reversed(entry.lineage()):
        if member.node.family and member.parent:
            family = [other for other in member.parent.children if other.node.family == member.node.family]
            if len(family) > 1 and member in family:
                return member, family
    return None


def owner_of(entry: Entry) -> Entry | None:
    """Return the nearest kernel, compile or module above an entry."""
    above = reversed(entry.lineage()[:-1])
    return next((e for e in above if not e.node.text and (e.node.kind == "kernel" or e.node.what)), None)


def opening_entry(workspace: Workspace, top: Entry | None = None) -> Entry | None:
    """Choose the entry to open on.

    That is the pass at fault, else an early step that changes ops, else any that has a diff, else a text.
    """
    top = top if top and top.parent else None
    if failed := _failed_entry(workspace, top or workspace.tree.root):
        return failed
    changed: list[Entry] = []
    with_text: Entry | None = None
    with_base: Entry | None = None
    translated: Entry | None = None
    entries = (entry for entry in _heaviest_first(workspace, top) if entry.node.text)
    for entry in islice(entries, _TRIED_IN_TWO_RUNS if workspace.has_two_runs else _TRIED_FOR_OPENING):
        if changed and (len(changed) == _DULL_STEPS_PASSED or owner_of(entry) is not owner_of(changed[0])):
            break
        if entry.node.input.is_translated and not workspace.has_two_runs:
            translated = translated or entry
        elif entry.node.kind == "step":
            status, diff = _look_at(workspace, entry)
            if status == "changed":
                if diff is None or _is_telling(diff):
                    return entry
                changed.append(entry)
            if with_base is None and status != "unknown":
                with_base = entry
        if with_text is None or (entry.node.kind == "step" and with_text.node.kind != "step"):
            with_text = entry
    if changed:
        return changed[0]
    return translated or with_base or with_text


def _look_at(workspace: Workspace, entry: Entry) -> tuple[Status, Diff | None]:
    """Return a step's status and diff.

    The first screen waits for this, so it parses nothing twice, and no language that it will not show.
    """
    pair = workspace.pair(entry)
    texts = pair.texts()
    if texts and texts[0].dialect != texts[1].dialect and not workspace.has_two_runs:
        return "lowered", None
    if texts and texts[0].content == texts[1].content:
        return "same", None
    if workspace.has_two_runs and (status := workspace.counts(entry).status) != "changed":
        return status, None
    comparison = workspace.preview(pair)
    return comparison.status, comparison.diff


def _is_telling(diff: Diff) -> bool:
    """Say whether a diff adds or removes ops, but leaves enough standing to be read against.

    Removing dead code is dull, and so is renaming one op, as `view` becomes `reshape`.
    """
    if not diff.new.parsed.owner:
        return True
    gains = sorted(new - old for old, new in diff.ops.values())
    only_renames = len(gains) == 2 and sum(gains) == 0 and len(diff.added_lines) == gains[1]
    is_dull = not gains or not diff.added_lines or only_renames
    return not is_dull and len(diff.changes) <= len(diff.shown) // 2


def _heaviest_first(workspace: Workspace, top: Entry | None) -> Iterator[Entry]:
    tree = workspace.tree
    has_content = False
    if busiest := _busiest_kernel(workspace, top):
        yield from tree.walk(busiest)
    for entry in [top] if top else sorted(tree.children(tree.root), key=lambda entry: -entry.node.weight):
        # Walking into a rank reads all of it. That is worth it only if those before it were empty.
        is_unread = not top and entry.node.family == RANK and not entry.children and workspace.unread_ranks()
        if is_unread and (has_content or workspace.is_reading()):
            continue
        yield entry
        # Between two runs, one unchanged kernel with many variants must not use up the search.
        yield from islice(
            tree.walk(entry), _TRIED_FOR_OPENING if workspace.has_two_runs and not top else None
        )
        has_content = has_content or (entry.node.family == RANK and bool(entry.children))


def _busiest_kernel(workspace: Workspace, top: Entry | None) -> Entry | None:
    """Find the compiled kernel with the most launches, not counting benchmarks. A winner breaks a tie."""
    if workspace.has_two_runs:
        return None
    busiest = None
    most = (0, False)
    for kernel in compiled_kernels(workspace):
        launches, benchmarks = workspace.facts.launch_counts.get(kernel.node.key, (0, 0))
        use = (launches - benchmarks, WINNER in kernel.node.marks)
        if use > most and is_within(kernel, top):
            busiest = kernel
            most = use
    return busiest


def first_difference(workspace: Workspace, entry: Entry, base: Entry | None) -> tuple[Entry | None, Entry]:
    """Return the first like steps of two containers that differ. If none do, return what to open instead."""
    if base is None:
        return None, entry
    for step in workspace.tree.steps(entry):
        other = counterpart(workspace.tree, step, entry, base)
        if other and workspace.count_cache.count(Pair(other, step)).status == "changed":
            return other, step
    return opening_entry(workspace, base), entry


def _failed_entry(workspace: Workspace, top: Entry) -> Entry | None:
    at_fault = next((entry for entry in top.known_descendants() if entry.node.has_failure), None)
    if at_fault is None:
        return None
    workspace.tree.children(at_fault)
    return _failed_entry(workspace, at_fault) or at_fault


def changed_elsewhere(workspace: Workspace, entry: Entry, basis: Basis, limit: int | None) -> Entry | None:
    """Find a step of the same name that changed something, among the nearest `limit` steps each way."""
    for direction in (1, -1):
        for other in islice(steps_from(workspace, entry, direction), limit):
            is_namesake = other.node.name == entry.node.name
            if is_namesake and workspace.counts(other, basis._replace(pinned=None)).status == "changed":
                return other
    return None
