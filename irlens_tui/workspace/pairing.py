"""Pairs the children of two containers, from two runs or from two variants of one kernel."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial

from irlens_tui.diff.document import Document
from irlens_tui.diff.sequences import Aligner, pair_by_key, unique_pairs
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.node import RANK, Node
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import LazyText, Text
from irlens_tui.workspace.tree import Entry, Tree

Partners = tuple[Entry | None, Entry | None]

_MOST_COMPARISONS = 20_000
"""Likeness compares each with each, at about a second for this many. Past it, order decides."""
_RENAMED_KERNEL_LIKENESS = 0.6
"""A kernel is named after its ops, so an edit can rename it. This much of its text must be left."""


class _Matches:
    """The entries of two lists that are paired so far, and those that are still free, in their order."""

    def __init__(self, old: Iterable[Entry], new: Iterable[Entry]) -> None:
        self.free_old = dict.fromkeys(old)
        self.free_new = dict.fromkeys(new)
        self.old_partner: dict[Entry, Entry] = {}

    def add(self, pairs: Iterable[tuple[Entry, Entry]]) -> None:
        """Take each pair whose entries are both still free."""
        for old, new in pairs:
            if old in self.free_old and new in self.free_new:
                del self.free_old[old]
                del self.free_new[new]
                self.old_partner[new] = old

    def free(self, is_wanted: Callable[[Node], object] = bool) -> tuple[list[Entry], list[Entry]]:
        """List the free entries of each side whose nodes pass a test."""
        old = [entry for entry in self.free_old if is_wanted(entry.node)]
        new = [entry for entry in self.free_new if is_wanted(entry.node)]
        return old, new


def pair_children(old: Sequence[Entry], new: Sequence[Entry]) -> list[Partners]:
    """Pair by each identity, then by text, then by name and order.

    The result is in the new order. An entry that is gone stays after the one that it followed.
    """
    matches = _Matches(old, new)
    # An entry that has a stem goes by its identity only until its text can be read.
    matches.add(_by_identity(*matches.free(lambda node: not node.stem)))
    _match_by_text(matches)
    old_tracks, new_tracks = map(_by_track, matches.free())
    if len(new_tracks) > 1:
        for track, steps in new_tracks.items():
            matches.add(_aligned(old_tracks[track], steps))
    matches.add(_aligned(*matches.free()))
    # Order is no part of a kernel's identity, but a pass that runs elsewhere now is another step.
    old_left, new_left = matches.free(lambda node: node.kind != "step")
    matches.add(pair_by_key(old_left, new_left, _name).pairs)

    gone_after: defaultdict[Entry | None, list[Partners]] = defaultdict(list)
    previous = None
    for entry in old:
        if entry in matches.free_old:
            gone_after[previous].append((entry, None))
        else:
            previous = entry
    pairs = gone_after[None]
    for entry in new:
        partner = matches.old_partner.get(entry)
        pairs.append((partner, entry))
        if partner:
            pairs += gone_after[partner]
    return pairs


def pair_children_so_far(old: Sequence[Entry], new: Sequence[Entry]) -> list[Partners]:
    """Pair runs that are still being read. What only one has is left out, since the other may yet get it."""
    matches = _Matches(old, new)
    matches.add(_by_identity(old, new))
    old_left, new_left = matches.free(lambda node: _goes_by_name(node) and node.kind != "step")
    matches.add(pair_by_key(old_left, new_left, _name).pairs)
    old_steps, new_steps = matches.free(lambda node: _goes_by_name(node) and node.kind == "step")
    for old_step, new_step in zip(old_steps, new_steps, strict=False):
        if _name(old_step) != _name(new_step) or old_step.node.track != new_step.node.track:
            break  # From here on, which step is which depends on those to come.
        matches.add([(old_step, new_step)])
    return [(matches.old_partner[entry], entry) for entry in new if entry in matches.old_partner]


def _goes_by_name(node: Node) -> bool:
    return not node.identity and not node.stem


def _name(entry: Entry) -> Hashable:
    return entry.node.kind, entry.node.stands_for or entry.node.name


def _by_identity(old: Sequence[Entry], new: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    def identity(tier: int, entry: Entry) -> Hashable:
        if tier < len(entry.node.identity):
            return entry.node.identity[tier]
        return None

    tiers = max((len(entry.node.identity) for entry in new), default=0)
    return pair_by_key(old, new, *(partial(identity, tier) for tier in range(tiers))).pairs


def _by_track(entries: Sequence[Entry]) -> defaultdict[Hashable, list[Entry]]:
    tracks: defaultdict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        tracks[entry.node.track].append(entry)
    return tracks


def _aligned(old: Sequence[Entry], new: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    common = Aligner().common([_name(entry) for entry in old], [_name(entry) for entry in new])
    return [(old[old_index], new[new_index]) for old_index, new_index in common]


def _match_by_text(matches: _Matches) -> None:
    """Pair entries whose numbers mean nothing, such as Inductor's kernels: by content, likeness and order."""

    def free_with_stems() -> tuple[list[Entry], list[Entry]]:
        return matches.free(lambda node: node.stem)

    # Where each side has just one entry with a stem, no text need be read.
    old, new = free_with_stems()
    unique = unique_pairs([entry.node.stem for entry in old], [entry.node.stem for entry in new])
    matches.add((old[old_index], new[new_index]) for old_index, new_index in unique)

    content_of = cache(_content_hash)
    old, new = free_with_stems()
    equal = pair_by_key(
        old,
        new,
        lambda entry: (entry.node.name, content_of(entry)),
        lambda entry: (entry.node.stem, content_of(entry)),
    )
    matches.add(equal.pairs)

    for stem in dict.fromkeys(entry.node.stem for entry in equal.new_only):
        old = [entry for entry in equal.old_only if entry.node.stem == stem]
        new = [entry for entry in equal.new_only if entry.node.stem == stem]
        if len(old) * len(new) > 1:
            matches.add(_most_alike_first(old, new))
    old, new = free_with_stems()
    matches.add(pair_by_key(old, new, lambda entry: entry.node.stem).pairs)

    old, new = matches.free(lambda node: node.stem and node.kind == "kernel")
    matches.add(_most_alike_first(old, new, _RENAMED_KERNEL_LIKENESS))


def _most_alike_first(
    old: Sequence[Entry], new: Sequence[Entry], least_likeness: float = 0
) -> list[tuple[Entry, Entry]]:
    """List the possible pairs by the share of their statements that both have. Equal ones stay in order."""
    if not 0 < len(old) * len(new) <= _MOST_COMPARISONS:
        return []
    statements = {entry: _statement_keys(entry) for entry in (*old, *new)}
    likeness = {}
    for new_entry in new:
        for old_entry in old:
            checkpoint()
            shared = (statements[old_entry] & statements[new_entry]).total()
            total = statements[old_entry].total() + statements[new_entry].total()
            likeness[old_entry, new_entry] = 2 * shared / max(1, total)
    alike = [pair for pair in likeness if likeness[pair] >= least_likeness]
    return sorted(alike, key=lambda pair: -likeness[pair])


def _content_hash(entry: Entry) -> int | None:
    text = _text_without_number(entry)
    return None if text is None else hash(text.content)


def _statement_keys(entry: Entry) -> Counter[str]:
    text = _text_without_number(entry)
    if text is None:
        return Counter()
    return Counter(statement.key for statement in Document(text).statements if statement.key)


def _text_without_number(entry: Entry) -> Text | None:
    """Read a text with the stem for its own name. Return None if it is damaged: comparing it reports that."""
    checkpoint()
    try:
        read = _first_text(entry.node)
        if read is None:
            return None
        text = read()
    except TraceError:
        return None
    if not entry.node.stem:
        return text
    return text._replace(content=text.content.replace(entry.node.name, entry.node.stem))


def _first_text(node: Node) -> LazyText | None:
    """Return a node's text. A container, such as an XLA module, goes by what was put into it."""
    if node.text or not node.children:
        return node.text
    return next((child.text for child in node.children() if isinstance(child, Node) and child.text), None)


def place_in_trace(
    tree: Tree, tops: Sequence[Entry], trace: Tree, trace_tops: Sequence[Entry]
) -> dict[Entry, Entry]:
    """Map containers of a full trace to those of a partial record, such as the graphs of a debug folder.

    The two trees have different shapes, so containers at any depth are paired by the text of their last step.
    """
    steps = [entry for top in tops for entry in tree.walk(top) if entry.node.stands_for]
    last_steps = list({step.parent: step for step in steps}.values())
    names = {step.node.stands_for for step in last_steps}
    if not names:
        return {}
    in_trace = [entry for top in trace_tops for entry in trace.walk(top) if entry.node.name in names]
    matches = _Matches(last_steps, in_trace)
    matches.add(pair_by_key(last_steps, in_trace, _content_hash).pairs)
    matches.add(_most_alike_first(*matches.free(), _RENAMED_KERNEL_LIKENESS))
    return {
        traced.parent: step.parent
        for traced, step in matches.old_partner.items()
        if traced.parent and step.parent
    }


def lone_rank(top: Entry) -> Entry | None:
    """Return the only child of an entry, if that is a rank."""
    children = top.children
    if len(children) == 1 and children[0].node.family == RANK:
        return children[0]
    return None


def counterpart(tree: Tree, entry: Entry, source: Entry, target: Entry) -> Entry | None:
    """Find the entry that is to `target` as `entry` is to its ancestor `source`."""
    lineage = entry.lineage()
    for child in lineage[lineage.index(source) + 1 :]:
        pairs = pair_children(tree.children(source), tree.children(target))
        partner = next((new for old, new in pairs if old is child), None)
        if partner is None:
            return None
        source = child
        target = partner
    return target


def like_step(tree: Tree, entry: Entry, pinned: Entry) -> Entry | None:
    """Find the step like `entry` in the pinned step's config, range, recompile or rank."""
    for ancestor, pinned_ancestor in zip(entry.lineage(), pinned.lineage(), strict=False):
        if ancestor is not pinned_ancestor:
            if ancestor.node.family and ancestor.node.family == pinned_ancestor.node.family:
                return counterpart(tree, entry, ancestor, pinned_ancestor)
            return None
    return None
