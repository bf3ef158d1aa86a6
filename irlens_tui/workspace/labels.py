"""Names each variant by what sets it apart from its siblings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from irlens_tui.model.cpp_names import demangled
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
        """Return the label that people read, in which C++ names are demangled."""
        return demangled(self.as_written(entry))

    def as_written(self, entry: Entry) -> str:
        if entry.node.traits is None or entry.parent is None:
            return entry.label
        count = min(len(entry.parent.children), _SAMPLE + 1)
        if entry.parent not in self._known or self._known[entry.parent][0] != count:
            siblings = entry.parent.children[:count]
            recorded = [sibling.node.traits() for sibling in siblings if sibling.node.traits]
            variants = [traits for traits in recorded if traits]
            distinct = {tuple(traits.items()): traits for traits in variants}
            names = _telling(list(distinct.values()))
            self._known[entry.parent] = (count, names, Counter(_spell(names, traits) for traits in variants))
        _, names, repeats = self._known[entry.parent]
        label = _spell(names, entry.node.traits())
        is_enough = label and repeats[label] == 1 and count <= _SAMPLE
        return label if is_enough else f"{entry.label} {label}".strip()

    def run_of(self, entry: Entry) -> str:
        """Say when and to which file an entry was written, if several runs lie side by side."""
        parent = entry.parent
        provenance = entry.provenance
        if parent is None or provenance is None or provenance.source is None:
            return ""
        count = min(len(parent.children), _SAMPLE)
        if parent not in self._several_runs or self._several_runs[parent][0] != count:
            self._several_runs[parent] = (count, _are_several_runs(parent.children[:count]))
        if not self._several_runs[parent][1]:
            return ""
        if provenance.source.name == entry.label:
            return provenance.written()
        return f"{provenance.written()} {provenance.source.name}"

    def path(self, entry: Entry) -> list[str]:
        return [self.of(above) for above in entry.lineage()]

    def title(self, entry: Entry) -> str:
        return " ▸ ".join(self.path(entry))


def _spell(names: Sequence[str], traits: Mapping[str, str]) -> str:
    return " ".join([f"{name}={traits[name]}" for name in names if name in traits])


def _telling(variants: Sequence[Mapping[str, str]]) -> list[str]:
    """Choose the traits to show. Those that tell the most variants apart come first, as a narrow tree cuts
    off the rest.
    """
    names = dict.fromkeys(name for traits in variants for name in traits)
    varying = [name for name in names if len({traits.get(name) for traits in variants}) > 1]
    if not varying:
        return list(_ALONE)

    def distinct(names: Sequence[str]) -> int:
        return len({tuple(traits.get(name) for name in names) for traits in variants})

    chosen: list[str] = []
    while (rest := [name for name in varying if name not in chosen]) and distinct(chosen) < len(variants):
        chosen.append(max(rest, key=lambda name: distinct([*chosen, name])))
    shared = [name for name in rest if all(name in traits for traits in variants)]
    return chosen + shared[: max(0, _TRAITS_SHOWN - len(chosen))]


def _are_several_runs(siblings: Sequence[Entry]) -> bool:
    """Say whether several files of one producer hold the same name, or go by their own names."""
    paths: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for entry in siblings:
        if entry.provenance and (source := entry.provenance.source):
            name = "" if entry.node.name == source.name else entry.node.name
            paths[name, entry.provenance.producer].add(source.path)
    return any(len(files) > 1 for files in paths.values())
