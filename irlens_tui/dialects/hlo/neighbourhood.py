"""Cuts the edit around one instruction out of the texts before and after a pass, as two small modules.

A pass keeps what a program computes. So whatever a new instruction was before, it fed the same users. The
cut goes down from the instruction to the nearest users that both texts have. From there it goes up again on
each side, until the two sides read the same values. Those become stubs, which keep a name and nothing else.

An instruction's twin is the one that has its name and op in the other text, in the same computation.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from irlens_tui.dialects.hlo.lookup import Computation, IrregularText, Line, Module, names_in
from irlens_tui.ir.outline import ENTRY, Cutout
from irlens_tui.model.cancel import checkpoint

_MAX_LINES = 300
"""How many instructions are collected on each side. The nearest come first."""
_MAX_USERS = 8
"""How many users of one value are looked at. A constant can have thousands."""
_MAX_TWINS_CROSSED = 12
"""How far above the edit the two sides may still read different values."""
_LANDMARKS = 6
"""How many lines with twins are kept above and below an instruction, to show whether it moved."""
_MIN_SAME_SCOPE = 0.75
"""The share of twins that must have the same `op_name`. Below it, the names were handed out anew."""


def neighbourhoods(old: Module, new: Module, offset: int) -> tuple[Cutout, Cutout] | None:
    """Cut around the new instruction at `offset`. Return None if only the whole texts can tell its past."""
    try:
        return _Cutter(old, new).cut(new.line_at(offset))
    except IrregularText:
        return None


class _Ascent:
    """Collects, in one text, the lines that some lines are computed from."""

    def __init__(self, starts: list[Line]) -> None:
        self.passed: set[Line] = set()
        self.waiting = list(dict.fromkeys(starts))
        self._seen = set(starts)
        self._entered: set[Computation] = set()
        """The computations that were reached from a caller."""

    def climb(self, twins: "_Twins", opened: set[Line]) -> None:
        """Go on until each line that waits has a twin, and is not opened."""
        queue = self.waiting
        self.waiting = []
        for line in queue:
            checkpoint()
            if len(self.passed) >= _MAX_LINES or (twins[line] and line not in opened):
                self.waiting.append(line)
                continue
            self.passed.add(line)
            if line.statement.op == "parameter" and line.computation not in self._entered:
                line = line.computation.caller or line
                self.passed.add(line)
            for source in line.inputs():
                if source.computation is not line.computation:
                    self._entered.add(source.computation)
                if source not in self._seen:
                    self._seen.add(source)
                    queue.append(source)


class _Twins(dict[Line, Line | None]):
    def __init__(self, old: Module, new: Module) -> None:
        self._other = {old: new, new: old}

    def __missing__(self, line: Line) -> Line | None:
        twin = self[line] = self._other[line.computation.module].namesake_of(line)
        return twin

    def of(self, lines: Iterable[Line]) -> set[Line]:
        return {twin for line in lines if (twin := self[line])}


class _Cutter:
    def __init__(self, old: Module, new: Module) -> None:
        self._old = old
        self._new = new
        self._twins = _Twins(old, new)
        self._kept: set[Line] = set()
        """The instructions of both texts that are copied as they are."""

    def cut(self, target: Line) -> tuple[Cutout, Cutout] | None:
        if target.row == 0:
            return None
        twin = self._twins[target]
        new_starts, old_starts = self._descend(target)
        if twin:
            old_starts.append(twin)
        if not old_starts:
            return None  # Nothing reads it.
        if not twin:
            old_starts += self._old_readers(target)
        is_complete = self._ascend(target, new_starts, old_starts)
        lines = self._with_stubs(self._landmarks(target))
        if not self._names_survive(lines):
            return None
        is_complete = is_complete and (twin is not None or not self._has_rival(target))
        return self._write(self._old, lines, is_complete), self._write(self._new, lines, is_complete)

    def _descend(self, target: Line) -> tuple[list[Line], list[Line]]:
        """Go down to the nearest users with twins. Return the lines on the way, and what those twins read."""
        on_the_way = [target]
        read_before: list[Line] = []
        for line in islice(on_the_way, _MAX_LINES):
            checkpoint()
            users = line.users()[:_MAX_USERS]
            if line == line.computation.root and not self._twins[line]:
                before = self._old.computation(line.computation.label)
                if before:
                    read_before.append(before.root)
                if caller := line.computation.caller:
                    users.append(caller)
            for user in users:
                if twin := self._twins[user]:
                    self._kept.update((user, twin))
                    read_before += _read_in_place_of(line, user, twin)
                elif user not in on_the_way:
                    on_the_way.append(user)
            if read_before or self._twins[target]:
                break
        return on_the_way, read_before

    def _old_readers(self, target: Line) -> list[Line]:
        """List the old instructions that apply a new one's op to its first operand."""
        operands = self._twins.of(target.inputs()[:1])
        readers = [user for operand in operands for user in operand.users()]
        return [reader for reader in readers if reader.statement.key == target.statement.key][:_MAX_USERS]

    def _ascend(self, target: Line, new_starts: list[Line], old_starts: list[Line]) -> bool:
        """Keep what both sides compute their lines from, up to equal values. Say whether all of it fitted."""
        old = _Ascent(old_starts)
        new = _Ascent(new_starts)
        unshared = {target}
        opened: set[Line] = set()
        for _ in range(_MAX_TWINS_CROSSED):
            opened |= unshared | self._twins.of(unshared)
            old.climb(self._twins, opened)
            new.climb(self._twins, opened)
            waiting = {*old.waiting, *new.waiting}
            unshared = {line for line in waiting if self._twins[line] not in waiting}
            if not unshared:
                break
        self._kept |= old.passed | new.passed
        self._kept |= self._twins.of(self._kept)
        return not unshared

    def _landmarks(self, target: Line) -> set[Line]:
        """Pick the lines with twins that stand nearest to an instruction, in both texts."""
        landmarks: set[Line] = set()
        for line in {target} | self._twins.of([target]):
            above = range(line.row - 1, max(0, line.row - _MAX_LINES), -1)
            below = range(line.row + 1, min(len(line.computation.lines), line.row + _MAX_LINES))
            for rows in (above, below):
                neighbours = (Line(line.computation, row) for row in rows)
                landmarks.update(islice((each for each in neighbours if self._twins[each]), _LANDMARKS))
        return landmarks

    def _with_stubs(self, landmarks: set[Line]) -> set[Line]:
        """Add to the kept lines those that they name, and what each of their computations needs."""
        lines = self._kept | landmarks
        lines.update([source for line in self._kept for source in line.inputs()])
        for label in {ENTRY, *(line.computation.label for line in lines)}:
            for computation in filter(None, (self._old.computation(label), self._new.computation(label))):
                lines.add(computation.root)
                if label != ENTRY:
                    lines.update(computation.parameters())
        return lines | self._twins.of(lines)

    def _names_survive(self, lines: set[Line]) -> bool:
        agreements = [line.scope == twin.scope for line in lines if (twin := self._twins[line])]
        return bool(agreements) and sum(agreements) >= _MIN_SAME_SCOPE * len(agreements)

    def _has_rival(self, target: Line) -> bool:
        """Say whether the pass removed, anywhere, an instruction that could have become this one."""
        op = f" {target.statement.op}("
        scope = f'op_name="{target.scope}"'
        ending = target.scope.rpartition("/")[2]  # Inlining puts more in front.
        rivals = [
            text
            for text in self._old.content.split("\n")
            if scope in text or (op in text and (ending in text or "op_name=" not in text))
        ]
        return not names_in("\n".join(["", *rivals])) <= names_in(self._new.content)

    def _write(self, module: Module, lines: set[Line], is_complete: bool) -> Cutout:
        rows: defaultdict[Computation, list[int]] = defaultdict(list)
        for line in lines:
            if line.computation.module is module:
                rows[line.computation].append(line.row)
        texts = ["HloModule cutout", *module.tables()]
        offsets = {}
        for computation in sorted(rows, key=lambda computation: computation.start):
            texts.append(
                computation.lines[0].partition(" (")[0].removesuffix(" {") + " {"
            )  # With no signature.
            for row in sorted(rows[computation]):
                line = Line(computation, row)
                if line in self._kept or not line.statement.uses:
                    offsets[len(texts)] = computation.offsets[row]
                    texts.append(line.text)
                else:
                    texts.append(self._stub(line))
            texts += ["}", ""]
        return Cutout("\n".join(texts), offsets, is_complete)

    def _stub(self, line: Line) -> str:
        """Write a line that can be taken for no other but its twin's stub."""
        root = "ROOT " if line == line.computation.root else ""
        op = "stub"
        if not self._twins[line]:
            op = "new-stub" if line.computation.module is self._new else "old-stub"
        return f"  {root}%{line.name} = () {op}(), of={line.computation.label}/{line.name}"


def _read_in_place_of(line: Line, user: Line, old_user: Line) -> list[Line]:
    """List what a user read before, where it now reads `line`."""
    old_inputs = old_user.inputs()
    inputs = user.inputs()
    if len(inputs) != len(old_inputs):
        return old_inputs
    return [before for before, now in zip(old_inputs, inputs, strict=True) if now == line]
