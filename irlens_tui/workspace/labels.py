"""Names each variant by what sets it apart from its siblings."""

from collections import Counter
from collections.abc import Mapping, Sequence

from irlens_tui.workspace.provenance import are_several_runs
from irlens_tui.workspace.tree import Entry

_TRAITS_SHOWN = 3
"""Or more, if it takes more to tell the siblings apart."""
_ALONE = ("warps", "stages")
_SAMPLE = 128
"""In a larger family, these decide which traits are shown, and every label starts with its hash."""


class Labels:
    def __init__(self) -> None:
        self._known: dict[Entry, tuple[int, list[str], Counter[str]]] = {}
        self._several_runs: dict[Entry, tuple[int, bool]] = {}

    def of(self, entry: Entry) -> str:
        if entry.node.traits is None or entry.parent is None:
            return entry.label
        count = min(len(entry.parent.children), _SAMPLE + 1)
        if entry.parent not in self._known or self._known[entry.parent][0] != count:
            siblings = entry.parent.children[:count]
            traits = [own for sibling in siblings if sibling.node.traits and (own := sibling.node.traits())]
            names = _telling(list({tuple(own.items()): own for own in traits}.values()))
            self._known[entry.parent] = (count, names, Counter(_spell(names, own) for own in traits))
        _, names, repeats = self._known[entry.parent]
        label = _spell(names, entry.node.traits())
        is_enough = label and repeats[label] == 1 and count <= _SAMPLE
        return label if is_enough else f"{entry.label} {label}".strip()

    def run_of(self, entry: Entry) -> str:
        """Where several runs lie side by side: when and to which file this one was written."""
        parent, own = entry.parent, entry.provenance
        if parent is None or own is None or own.source is None:
            return ""
        count = min(len(parent.children), _SAMPLE)
        if parent not in self._several_runs or self._several_runs[parent][0] != count:
            siblings = [(e.node.name, e.provenance) for e in parent.children[:count] if e.provenance]
            self._several_runs[parent] = (count, are_several_runs(siblings))
        if not self._several_runs[parent][1]:
            return ""
        return own.written() if own.source.name == entry.label else f"{own.written()} {own.source.name}"

    def path(self, entry: Entry) -> list[str]:
        return [self.of(above) for above in entry.lineage()]

    def title(self, entry: Entry) -> str:
        return " ▸ ".join(self.path(entry))


def _spell(names: Sequence[str], traits: Mapping[str, str]) -> str:
    return " ".join(f"{name}={traits[name]}" for name in names if name in traits)


def _telling(variants: Sequence[Mapping[str, str]]) -> list[str]:
    """The traits that tell the most variants apart come first, since a narrow tree cuts off the rest."""
    names = dict.fromkeys(name for own in variants for name in own)
    varying = [name for name in names if len({own.get(name) for own in variants}) > 1]
    if not varying:
        return list(_ALONE)

    def distinct(names: Sequence[str]) -> int:
        return len({tuple(own.get(name) for name in names) for own in variants})

    chosen: list[str] = []
    while (rest := [name for name in varying if name not in chosen]) and distinct(chosen) < len(variants):
        chosen.append(max(rest, key=lambda name: distinct([*chosen, name])))
    shared = [name for name in rest if all(name in own for own in variants)]
    return chosen + shared[: max(0, _TRAITS_SHOWN - len(chosen))]
