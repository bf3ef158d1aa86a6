"""Pairs the children of two containers, from two runs or two variants."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence

from irlens_tui.diff.sequences import Aligner
from irlens_tui.model.node import RANK
from irlens_tui.workspace.text_pairing import pair_by_text
from irlens_tui.workspace.tree import Entry

Partners = tuple[Entry | None, Entry | None]


def pair_children(old: Sequence[Entry], new: Sequence[Entry]) -> list[Partners]:
    """By each identity, then text, then name and order. In the new order; what is gone stays in place."""
    # One that has a stem goes by its identity only until its text can be read.
    partner = _by_identity(*([e for e in side if not e.node.stem] for side in (old, new)))

    def free() -> tuple[list[Entry], list[Entry]]:
        return _unpaired(old, new, partner)

    old_left, new_left = free()
    partner |= pair_by_text([e for e in old_left if e.node.stem], [e for e in new_left if e.node.stem])
    old_tracks, new_tracks = map(_by_track, free())
    if len(new_tracks) > 1:
        for track, steps in new_tracks.items():
            partner |= _aligned(old_tracks[track], steps)
    partner |= _aligned(*free())
    # Order is no part of a kernel's identity, but a pass that runs elsewhere now is another step.
    partner |= _in_order(*([(e, _name(e)) for e in side if e.node.kind != "step"] for side in free()))

    kept = set(partner.values())
    gone_after: defaultdict[Entry | None, list[Partners]] = defaultdict(list)
    previous = None
    for entry in old:
        if entry in kept:
            previous = entry
        else:
            gone_after[previous].append((entry, None))
    pairs = gone_after[None]
    for entry in new:
        pairs += [(partner.get(entry), entry), *(gone_after[partner[entry]] if entry in partner else ())]
    return pairs


def pair_children_so_far(old: Sequence[Entry], new: Sequence[Entry]) -> list[Partners]:
    """For runs that are still being read. What only one has is left out: the other may yet get it."""
    partner = _by_identity(old, new)
    left, right = ([e for e in side if not e.node.identity and not e.node.stem] for side in (old, new))
    partner |= _in_order(*([(e, _name(e)) for e in side if e.node.kind != "step"] for side in (left, right)))
    for a, b in zip(*([e for e in side if e.node.kind == "step"] for side in (left, right)), strict=False):
        if (_name(a), a.node.track) != (_name(b), b.node.track):
            break  # From here on, which step is which depends on those to come.
        partner[b] = a
    return [(partner[entry], entry) for entry in new if entry in partner]


def _by_identity(old: Sequence[Entry], new: Sequence[Entry]) -> dict[Entry, Entry]:
    partner: dict[Entry, Entry] = {}
    for tier in range(max((len(entry.node.identity) for entry in new), default=0)):
        left, right = (
            [(e, e.node.identity[tier]) for e in side if tier < len(e.node.identity)]
            for side in _unpaired(old, new, partner)
        )
        partner |= _in_order(left, right)
    return partner


def _by_track(entries: Sequence[Entry]) -> defaultdict[Hashable, list[Entry]]:
    tracks: defaultdict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        tracks[entry.node.track].append(entry)
    return tracks


def _aligned(old: Sequence[Entry], new: Sequence[Entry]) -> dict[Entry, Entry]:
    common = Aligner().common([_name(entry) for entry in old], [_name(entry) for entry in new])
    return {new[y]: old[x] for x, y in common}


def _unpaired(
    old: Sequence[Entry], new: Sequence[Entry], partner: dict[Entry, Entry]
) -> tuple[list[Entry], list[Entry]]:
    taken = set(partner.values())
    return [entry for entry in old if entry not in taken], [entry for entry in new if entry not in partner]


def _name(entry: Entry) -> Hashable:
    return entry.node.kind, entry.node.name


def _in_order(
    old: Sequence[tuple[Entry, Hashable]], new: Sequence[tuple[Entry, Hashable]]
) -> dict[Entry, Entry]:
    waiting: defaultdict[Hashable, deque[Entry]] = defaultdict(deque)
    for entry, identity in old:
        waiting[identity].append(entry)
    return {
        entry: waiting[identity].popleft()
        for entry, identity in new
        if identity is not None and waiting[identity]
    }


def lone_rank(top: Entry) -> Entry | None:
    children = top.children
    return children[0] if len(children) == 1 and children[0].node.family == RANK else None
