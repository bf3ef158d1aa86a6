"""Relates the dump of a loop or region, which prints only its blocks, to the function around it."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from irlens_tui.readers.pass_log.llvm_metadata import numbers_in, renumbered

_NAME = r'([\w$.\-]+|"[^"]*")'
_LABEL = re.compile(rf"{_NAME}:")
_TARGET = re.compile(rf"label %{_NAME}")
_DEFINED = re.compile(rf"^ +%{_NAME} = ", re.MULTILINE)
_UNNAMED_ENTRY = ""
_PREHEADER = "; Preheader:"

Blocks = dict[str, str]
"""The text of each basic block by its label, in order."""


@lru_cache(maxsize=16)  # Each loop pass asks for the same function again.
def _blocks(code: str) -> Blocks:
    """Split code into its blocks. The result is shared, so nothing may change it."""
    blocks: dict[str, list[str]] = {}
    current: list[str] | None = None
    for line in code.split("\n"):
        if current is not None and line.startswith("  ") and not line.isspace():
            current.append(line)
        elif label := _LABEL.match(line):
            current = blocks[label[1]] = [line]
        elif line.startswith(";"):
            current = None
        elif line.strip():
            if current is None:
                current = blocks[_UNNAMED_ENTRY] = []
            current.append(line)
    return {label: "\n".join(block) + "\n" for label, block in blocks.items()}


def _head_and_blocks(function: str) -> tuple[str, Blocks]:
    head, brace, body = function.partition("{\n")
    return head + brace, _blocks(body.removesuffix("\n").rpartition("\n")[0])


def _reachable(start: str, following: Callable[[str], Iterable[str]]) -> set[str]:
    seen = {start}
    todo = [start]
    while todo:
        fresh = set(following(todo.pop())) - seen
        seen |= fresh
        todo += fresh
    return seen


def _targets(blocks: Mapping[str, str], label: str) -> list[str]:
    return _targets_of(blocks.get(label, ""))


@lru_cache(maxsize=1024)
def _targets_of(block: str) -> list[str]:
    return _TARGET.findall(block)


def same_loop(one: str, other: str) -> bool:
    """Say whether two dumps are of one loop. Its preheader tells, since nothing before that is renumbered."""
    first, second = (next(iter(_blocks(text)), None) for text in (one, other))
    return first == second and one.startswith(_PREHEADER) and other.startswith(_PREHEADER)


def loop_in(function: str, like: str) -> str | None:
    """Cut the loop that `like` is a dump of out of `function`. Return None if it is not there."""
    _, blocks = _head_and_blocks(function)
    wanted = _blocks(like)
    if wanted and not like.startswith(_PREHEADER):
        return _region_in(function, like)
    preheader = next(iter(wanted), None)
    if preheader is None or len(_targets(blocks, preheader)) != 1:
        return None
    (header,) = _targets(blocks, preheader)
    ahead = _reachable(header, lambda label: [to for to in _targets(blocks, label) if to != preheader])
    predecessors: dict[str, list[str]] = {}
    for label in ahead:
        for target in _targets(blocks, label):
            predecessors.setdefault(target, []).append(label)
    if header not in predecessors:
        return None
    body = _reachable(header, lambda label: predecessors.get(label, ()) if label in ahead else ())
    exits = {target for label in body for target in _targets(blocks, label)} - body
    if {label: blocks.get(label) for label in (preheader, *body, *exits)} == wanted:
        return like
    order = wanted if wanted.keys() == {preheader, *body, *exits} else blocks
    printed = [label for label in order if label in blocks]
    looping = "\n".join(blocks[label] for label in printed if label in body)
    leaving = "\n".join(blocks[label] for label in printed if label in exits)
    return f"{_PREHEADER}\n{blocks[preheader]}\n; Loop:\n{looping}\n; Exit blocks\n{leaving}"


def _region_in(function: str, like: str) -> str | None:
    """Cut a region out of `function` by its labels. Return None if the pass changed their meaning."""
    patched = with_loop(function, like)
    _, blocks = _head_and_blocks(function)
    if patched is None:
        return None
    labels = (label for label in _blocks(like) if label in blocks)
    return like if patched == function else "\n".join(blocks[label] for label in labels)


@lru_cache(maxsize=256)  # Each step puts back the dumps of all the loop passes before it.
def with_loop(function: str, loop: str) -> str | None:
    """Put a loop's dump back into `function`. Return None if the pass renumbered what it did not print."""
    head, old = _head_and_blocks(function)
    printed = _blocks(loop)
    if not old or not printed:
        return None
    if all(old.get(label) == block for label, block in printed.items()):
        return function
    replaced = "".join(old.get(label, "") for label in printed)
    new = _blocks(renumbered(loop, replaced, numbers_in(function)))
    if all(old.get(label) == block for label, block in new.items()):
        return function
    merged = old | new
    live = _reachable(next(iter(old)), lambda label: _targets(merged, label))
    if not new.keys() <= live <= merged.keys():
        return None
    defined = [*live, *(name for label in live for name in _DEFINED.findall(merged[label]))]
    if len(set(defined)) < len(defined):
        return None
    labels = [label for label in _in_order(old, new) if label in live]
    if all(label.isdecimal() for label in labels[1:]):
        labels[1:] = sorted(labels[1:], key=lambda label: (len(label), label))
    return head + "\n".join(merged[label] for label in labels) + "}\n"


def _in_order(old: Blocks, new: Blocks) -> list[str]:
    """Order the labels. A block that only the loop's dump has goes after the one that it follows there."""
    runs = {label: [label] for label in old}
    run = runs[next(iter(old))]
    for label in new:
        if label in runs:
            run = runs[label]
        else:
            run.append(label)
    return [label for run in runs.values() for label in run]
