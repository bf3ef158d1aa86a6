"""What stayed the same over a kernel's launches, and what varied. Launches are streamed, never held."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import orjson

from irlens_tui.model.records import Launch, LaunchLog
from irlens_tui.model.stack import Frame, Stack
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

MAX_VALUES = 10_000
"""Distinct values kept for a field. The rest are counted together."""
MAX_RANGES = 16
MAX_INCIDENTAL = 1000
STACK = "stack"
OTHERS = "(other values)"


@dataclass(slots=True)
class FieldValue:
    value: object
    """None also where a launch lacks the field."""
    count: int = 0
    ranges: list[list[int]] = field(default_factory=list)
    """First and last launch of each run, from 0, benchmarks counted; at most MAX_RANGES."""

    def add(self, first: int, last: int, count: int) -> None:
        self.count += count
        if self.ranges and self.ranges[-1][1] + 1 == first:
            self.ranges[-1][1] = last
        elif len(self.ranges) < MAX_RANGES:
            self.ranges.append([first, last])


@dataclass(slots=True, eq=False)
class LaunchSummary:
    """Of one variant, or with no hash, of all the variants of a name."""

    name: str
    hash: str | None
    entry: Entry | None
    launches: int = 0
    benchmarks: int = 0
    fields: dict[str, dict[Hashable, FieldValue]] = field(default_factory=dict)
    incidental: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    seen: int = 0
    _all: FieldValue = field(default_factory=lambda: FieldValue(None))
    _run: tuple[Hashable, Launch, int] | None = None

    def add(self, launch: Launch, signature: Hashable, counted: bool) -> None:
        """Count a launch. Equal launches in a row, as most are, are folded in as one run."""
        if self._run and not (counted and self._run[0] == signature):
            self.close()
        if counted:
            self._run = self._run or (signature, launch, self.seen)
            self.launches += 1
            for name, value in launch.incidental.items():
                if len(self.incidental[name]) < MAX_INCIDENTAL:
                    self.incidental[name].add(str(value))
        self.benchmarks += launch.benchmark
        self.seen += 1

    def close(self) -> None:
        if self._run is None:
            return
        (_, launch, first) = self._run
        self._run = None
        run = (first, self.seen - 1, self.seen - first)
        present: Mapping[str, object] = {**launch.fields, STACK: launch.stack}
        for name in [name for name in present if name not in self.fields]:
            earlier = FieldValue(None, self._all.count, [list(span) for span in self._all.ranges])
            self.fields[name] = {repr(None): earlier} if earlier.count else {}
        for name, values in self.fields.items():
            value = present.get(name)
            key = value if name == STACK else repr(value)
            if key not in values and len(values) >= MAX_VALUES:
                key = value = OTHERS
            if key not in values:
                values[key] = FieldValue(value)
            values[key].add(*run)
        self._all.add(*run)

    def varying(self) -> dict[str, list[FieldValue]]:
        return {name: list(values.values()) for name, values in self.fields.items() if len(values) > 1}

    def constant(self) -> dict[str, object]:
        return {
            name: next(iter(values.values())).value
            for name, values in self.fields.items()
            if len(values) == 1 and name != STACK
        }

    def stacks(self) -> list[Stack]:
        call_sites = [
            (v.value, v.count) for v in self.fields.get(STACK, {}).values() if isinstance(v.value, tuple)
        ]
        parts_at = _first_difference([frames for frames, _ in call_sites]) if len(call_sites) > 1 else None
        return [
            Stack("Launched from", frames, "1 launch" if count == 1 else f"{count} launches", parts_at)
            for frames, count in call_sites
        ]


def _first_difference(stacks: Sequence[tuple[Frame, ...]]) -> int:
    columns = enumerate(zip(*stacks, strict=False))
    return next((at for at, frames in columns if len(set(frames)) > 1), min(map(len, stacks)))


def launches_of(workspace: Workspace, kernels: Sequence[Entry]) -> Iterator[Launch]:
    keys = {entry.node.key for entry in kernels}
    return (launch for log in workspace.facts.of(LaunchLog) for launch in log.read(keys))


def launched_kernels(workspace: Workspace, top: Entry | None = None) -> list[Entry]:
    """List the kernels that have launches: all of them, or those at or just below `top`."""
    counts = workspace.facts.launch_counts
    entries = [top, *top.children] if top else [workspace.tree.get(key) for key in list(counts)]
    return [entry for entry in entries if entry and counts.get(entry.node.key, (0, 0))[0]]


def summarise_launches(
    workspace: Workspace, kernels: Sequence[Entry], benchmarks: bool
) -> list[LaunchSummary]:
    """Summarise each kernel name: its variants together if there are several, and then each variant."""
    families: defaultdict[Entry | None, list[Entry]] = defaultdict(list)
    for entry in kernels:
        families[entry.parent].append(entry)
    summaries: list[LaunchSummary] = []
    takers: dict[Hashable, list[LaunchSummary]] = {}
    for parent, variants in families.items():
        records = [workspace.facts.kernels[entry.node.key] for entry in variants]
        together = [LaunchSummary(records[0].name, None, parent)] if len(variants) > 1 else []
        summaries += together
        for entry, record in zip(variants, records, strict=True):
            of_variant = (
                [LaunchSummary(record.name, record.hash, entry)] if record.hash or not together else []
            )
            summaries += of_variant
            takers[entry.node.key] = together + of_variant
    for launch in launches_of(workspace, kernels):
        signature = (_spell(launch.fields), id(launch.stack))
        for summary in takers[launch.kernel]:
            summary.add(launch, signature, benchmarks or not launch.benchmark)
    for summary in summaries:
        summary.close()
    return summaries


def _spell(fields: Mapping[str, object]) -> Hashable:
    """Spell a value for comparing it, since `==` takes 0.0 for -0.0."""
    try:
        return orjson.dumps(fields)
    except orjson.JSONEncodeError:
        return repr(fields)
