"""Chains the files of vLLM's passes by content.

A file's number only counts the distinct texts written under its name, so it says nothing of the subgraph.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from irlens_tui.model.cancel import checkpoint
from irlens_tui.storage.source import Source

_SAME_PASS_LIKENESS = 0.8
"""How alike an input and an output must be, against the best of that output's inputs, to be a pair."""


@dataclass(frozen=True, eq=False)
class GraphFile:
    source: Source
    digest: bytes

    @classmethod
    def of(cls, source: Source) -> "GraphFile":
        checkpoint()
        return cls(source, hashlib.sha256(source.read_all()).digest())


@dataclass(frozen=True, eq=False)
class PassRun:
    number: int | None
    """None for a pass outside the post-grad pipeline."""
    name: str
    before: GraphFile | None
    after: GraphFile | None
    inferred: bool = False


def pass_runs(
    number: int | None, name: str, befores: Sequence[GraphFile], afters: Sequence[GraphFile]
) -> list[PassRun]:
    """Pair one pass's inputs with its outputs. Both come in the order of their file numbers."""
    if not befores or not afters:
        return [PassRun(number, name, before, None) for before in befores] + [
            PassRun(number, name, None, after) for after in afters
        ]
    pairs = list(zip(befores, afters, strict=False))
    inputs = {before.digest for before in befores}
    drifted = any(after.digest in inputs and after.digest != before.digest for before, after in pairs)
    if len(befores) == len(afters) and not drifted:
        return [PassRun(number, name, *pair) for pair in pairs]
    return [
        PassRun(number, name, before, after, inferred=after is not None and (before, after) != pairs[0])
        for before, after in _by_likeness(befores, afters)
    ]


def _by_likeness(
    befores: Sequence[GraphFile], afters: Sequence[GraphFile]
) -> Iterator[tuple[GraphFile, GraphFile | None]]:
    """Pair inputs with outputs by the lines that they share.

    Two inputs can give one output, and one input two. The first of each always belong together.
    """
    lines = {dump: set(map(hash, dump.source.read_all().split(b"\n"))) for dump in (*befores, *afters)}

    def likeness(before: GraphFile, after: GraphFile) -> float:
        checkpoint()
        return len(lines[before] & lines[after]) / len(lines[before] | lines[after])

    made_from = {after: max(befores, key=lambda before: likeness(before, after)) for after in afters}
    made_from[afters[0]] = befores[0]
    for before in befores:
        outputs: list[GraphFile | None] = [after for after in afters if made_from[after] is before]
        if not outputs:
            best = max(afters, key=lambda after: likeness(before, after))
            alike = likeness(before, best) >= _SAME_PASS_LIKENESS * likeness(made_from[best], best)
            outputs = [best if alike or before is not befores[-1] else None]  # Only the last can have failed.
        yield from ((before, after) for after in outputs)


def chains(runs: Sequence[PassRun]) -> list[list[PassRun]]:
    """Link every run into a chain of passes. Two subgraphs share a run where their texts are equal."""
    ordered = sorted((run for run in runs if run.number is not None), key=lambda run: run.number or 0)
    reading: defaultdict[bytes, list[PassRun]] = defaultdict(list)
    writing: defaultdict[bytes, list[PassRun]] = defaultdict(list)
    for run in ordered:
        for dump, by_digest in ((run.before, reading), (run.after, writing)):
            if dump:
                by_digest[dump.digest].append(run)
    chains = []
    used = set[PassRun]()
    for run in ordered:
        if run not in used:
            chains.append([*reversed(_follow(run, writing, -1, used)), run, *_follow(run, reading, 1, used)])
            used.update(chains[-1])
    return chains


def _follow(
    run: PassRun, by_digest: Mapping[bytes, Sequence[PassRun]], direction: int, used: set[PassRun]
) -> list[PassRun]:
    """Return the runs after or before this one, nearest first."""
    path = []
    while dump := run.after if direction > 0 else run.before:
        gaps = {
            other: ((other.number or 0) - (run.number or 0)) * direction
            for other in by_digest.get(dump.digest, ())
        }
        onward = [other for other, gap in gaps.items() if gap > 0]
        if not onward:
            break
        run = min(onward, key=lambda other: (gaps[other], other in used))
        path.append(run)
    return path
