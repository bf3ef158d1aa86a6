"""Turns the dumps of one compilation into steps: each holds a pass's result, and is diffed with its input."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence

from irlens_tui.model.node import Edit, InputPart, Node, StepInput
from irlens_tui.readers.pass_log import missing_passes
from irlens_tui.readers.pass_log.dump import Dump, DumpPart, Neighbour, Neighbours, diagnostic
from irlens_tui.readers.pass_log.header import INVALIDATED, NO_CHANGE, class_name
from irlens_tui.readers.pass_log.llvm_neighbours import llvm_neighbours
from irlens_tui.readers.pass_log.mlir_neighbours import mlir_neighbours
from irlens_tui.readers.pass_log.mlir_places import repeated_keys
from irlens_tui.readers.pass_log.passes import Pass, crashed_in, passes_of, ran_inside_lowering

_NO_RESULT = "The log has this pass's input but not its result, so what it did is unknown; {} records that."
_UNCHANGED = "The log says that this pass changed nothing. This is the IR as it was last printed."
_NO_INPUT = "The log has this pass's result but not its input; add {} to record that."
_PRINT_AFTER = {"mlir": "--mlir-print-ir-after-all, where the tool has it,", "llvm": "-print-after-all"}
_PRINT_BEFORE = {"mlir": "--mlir-print-ir-before-all", "llvm": "-print-before-all"}
_NAMESAKES = (
    "Several functions or modules have this name, and the log does not say which this is; "
    "add --mlir-print-ir-module-scope to compare it."
)
_NOT_PRINTED = "The log has no IR for this pass ({}); -print-after-all -print-module-scope records it."
_UNREADABLE = "The log has no IR for this pass. With -print-changed, leave out =diff to record it."
_INTERNAL = "A stage inside the pass above. It is printed without locations or names, so it is not compared."
_FAILED = "This pass failed, and left the IR like this."
_UNFINISHED = "What the pass had changed by the time it failed."
_CRASHED = "The compiler crashed in this pass, so there is no result."
_UNNAMED_CRASH = "The log reports a crash after this point, and does not show which pass was running."
_CHOSEN_PASSES = (
    "The log seems to print only chosen passes, so this diff may include others that ran next to this one; "
    "{} records them all."
)
_LOST_HEADER = "IR without a header stands between these two dumps, so this diff may include another pass."
_BETWEEN_PASSES = "Not one pass: this is what ran between two printed passes. {} records each."
_BOILERPLATE = re.compile(r"^Triton(?:Nvidia|AMD)?GPU(?=[A-Z])|(?<=\w)Pass$")
"""What surrounds the name in `TritonGPUCoalesce` and `InstCombinePass`."""


def step_nodes(parent: Hashable, dumps: Sequence[Dump], kernel: str = "") -> Iterator[Node]:
    """A function's name is added to those of its passes, unless it is `kernel`."""
    mlir, llvm = ([dump for dump in dumps if dump.header.language == name] for name in ("mlir", "llvm"))
    yield from _Steps(parent, mlir, kernel).nodes()
    if mlir and llvm:
        parent, above = (parent, "llvm"), parent
        yield Node(parent, above, "llvm", label="LLVM passes", order=len(mlir))
    yield from _Steps(parent, llvm, kernel).nodes()


class _Steps:
    def __init__(self, parent: Hashable, dumps: Sequence[Dump], kernel: str) -> None:
        self._parent, self._dumps, self._kernel = parent, dumps, kernel
        self._numbers = {dump: number for number, dump in enumerate(dumps)}
        chain = [dump for dump in dumps if dump.header.when != "internal"]
        self._passes = passes_of([dump for dump in chain if dump.header.when != "start"])
        self._repeated = repeated_keys(dump for dump in chain if dump.header.language == "mlir")
        self._inside_lowering = ran_inside_lowering(chain)
        chain = [dump for dump in chain if dump not in self._inside_lowering]
        earlier = self._neighbours(chain)
        self._earlier, self._parts = earlier.of, earlier.parts
        unpaired = any(own.after is None for own in self._passes.values())
        self._later = self._neighbours(chain[::-1]).of if unpaired else {}
        self._crashed = crashed_in(dumps) if dumps else None
        runs = list(dict.fromkeys(self._passes.values()))
        self._gaps = self._gaps_between(runs)
        self._prints_chosen = bool(self._gaps) or missing_passes.prints_chosen_passes(runs, self._repeated)
        self._before_headless = [number for number, dump in enumerate(dumps) if dump.contents.headless]

    def _gaps_between(self, runs: Sequence[Pass]) -> dict[Dump, Neighbour]:
        """If unprinted passes changed the IR, map each pass's input to what the printed ones had left."""
        if not missing_passes.has_few_passes(runs):
            return {}
        nested = {dump for run in runs for dump in run.resumed_at}
        gaps = {}
        for run in runs:
            earlier = self._earlier.get(run.first)
            is_exact = earlier and earlier.dump.header.when == "after" and not earlier.caveat
            if run.before and run.before not in nested and earlier and is_exact:
                gaps[run.before] = earlier
        return gaps if missing_passes.changes_between_passes(gaps) else {}

    def _why_it_spans(self, run: Pass, given: Neighbour | None, result: Neighbour | None) -> str:
        """Say why the diff may hold the work of passes that the log does not list, if it may."""
        if given is None or result is None or given is result or (run.before and run.after):
            return ""
        part_numbers = [self._numbers[part.dump] for part in self._parts.get(result.dump, ())]
        start = min([self._numbers[given.dump], *part_numbers])
        first = bisect_left(self._before_headless, start)
        last = bisect_left(self._before_headless, self._numbers[result.dump])
        contents = run.first.contents
        for number in self._before_headless[first:last]:
            lost = self._dumps[number].contents.headless
            if contents.unit == "module" or "" in lost or not set(lost).isdisjoint(contents.functions):
                return _LOST_HEADER
        if self._prints_chosen:
            return _CHOSEN_PASSES.format(_PRINT_AFTER[run.first.header.language])
        return ""

    def _gap_node(self, dump: Dump, parent: Hashable) -> Node:
        earlier = self._gaps[dump]
        parts = tuple(self._results_before(dump)) if dump in self._parts else ()
        return Node(
            (self._key(dump), "gap"),
            parent,
            "unprinted passes",
            "step",
            slug="unprinted" + self._suffix(dump.partial_functions, "@"),
            label="unprinted passes" + self._suffix(dump.partial_functions, " @"),
            order=self._numbers[dump],
            note=_BETWEEN_PASSES.format(_PRINT_AFTER[dump.header.language]),
            text=dump.text,
            input=StepInput(self._key(earlier.dump), earlier.text, parts, spans_passes=True),
            track=dump.track,
        )

    def _neighbours(self, chain: Sequence[Dump]) -> Neighbours:
        if chain and chain[0].header.language == "mlir":
            return mlir_neighbours(chain, self._repeated)
        return llvm_neighbours(chain)

    def nodes(self) -> Iterator[Node]:
        holder = self._parent
        for dump in self._dumps:
            own = self._passes.get(dump)
            if dump.header.when == "internal":
                yield self._artifact(dump, self._key(dump), holder, dump.header.name, _INTERNAL)
            elif own is None:
                yield self._artifact(dump, self._key(dump), self._parent, "input")
            elif dump is own.first:
                holder = self._key(dump)
                yield from self._pass_nodes(own)
        if self._dumps and (last := self._dumps[-1]).contents.crashed and not self._crashed:
            note = f"{_UNNAMED_CRASH} {diagnostic(last.source, last.body, last.end)}".strip()
            crash = self._artifact(last, (self._parent, "crash"), self._parent, "crash", note)
            yield crash._replace(text=last.output, culprit=True, details=None)

    def _key(self, dump: Dump) -> Hashable:
        own = self._passes.get(dump)
        return self._parent, self._numbers[own.first if own else dump]

    def _artifact(self, dump: Dump, key: Hashable, parent: Hashable, name: str, note: str = "") -> Node:
        slug = name + self._suffix(dump.partial_functions, "@")
        order = self._numbers[dump]
        return Node(key, parent, name, "artifact", slug, slug, order, note=note, text=dump.text)

    def _suffix(self, functions: Sequence[str], separator: str) -> str:
        return separator + ",".join(functions[:2]) if functions and functions != (self._kernel,) else ""

    def _pass_nodes(self, own: Pass) -> Iterator[Node]:
        dump, key = own.first, self._key(own.first)
        header, earlier = dump.header, self._earlier.get(dump)
        parent = self._key(own.host.first) if own.host else self._parent
        base = self._key(earlier.dump) if earlier else None
        if own.before and (earlier is None or self._has_no_result(earlier.dump)):
            base = (key, "input")
            yield self._artifact(dump, base, parent, "input")
        elif dump in self._gaps:
            gap = self._gap_node(dump, parent)
            base = gap.key
            yield gap
        given, result = self._sides(own)
        why_it_spans = self._why_it_spans(own, given, result)
        spans_passes = bool(why_it_spans) or any(side.lacks_passes for side in (given, result) if side)
        functions = dump.partial_functions or ((header.target.rpartition(".")[2],) if header.target else ())
        step_input = StepInput(
            parts=self._base_parts(own), direct_edits=self._own_edits(own), spans_passes=spans_passes
        )
        if given:
            step_input = step_input._replace(base=base, text=given.text)
        step = Node(
            key,
            parent,
            header.name,
            "step",
            slug=_slug(dump) + self._suffix(dump.partial_functions, "@"),
            label=_BOILERPLATE.sub("", class_name(header.title)) + self._suffix(functions, " @"),
            order=self._numbers[dump],
            note=" ".join(filter(None, [*_notes(own, given, result, self._repeated), why_it_spans])),
            text=result.text if result else None,
            input=step_input,
            details=dump.details,
            track=dump.track,
        )
        if own.after and own.after.header.when == "failed":
            # What a failed pass leaves is no result: the step shows it, and only an artifact diffs it.
            note = f"{_FAILED} {self._diagnostic_of(own.after)}".strip()
            no_input = step_input._replace(base=None, text=None)
            yield step._replace(marks=("failed",), note=note, culprit=True, input=no_input)
            if given:
                edits = Node((key, "edits"), key, "unfinished edits", "artifact", note=_UNFINISHED)
                yield edits._replace(text=step.text, input=StepInput(base, given.text))
        elif own.after is None and dump is self._crashed:
            note = f"{_CRASHED} {diagnostic(dump.source, dump.body, self._dumps[-1].end)}".strip()
            yield step._replace(marks=("crashed",), note=note, culprit=True)
        else:
            yield step

    def _sides(self, own: Pass) -> tuple[Neighbour | None, Neighbour | None]:
        """The pass's input and its result."""
        if own.after is None:
            return _printed(own.first), self._later.get(own.first)
        if own.after in self._inside_lowering:
            return _printed(own.after), _printed(own.after)
        if own.after.header.remark == NO_CHANGE:
            unchanged = self._earlier.get(own.after)
            return unchanged, unchanged
        if own.before and not own.after.has_ir and (following := self._input_after(own.after)):
            return self._earlier.get(following), _printed(following)
        if own.before is None or _widens(own):
            return self._earlier.get(own.after), _printed(own.after)
        return _printed(own.before), _printed(own.after)

    def _base_parts(self, own: Pass) -> tuple[InputPart, ...]:
        if own.after and (self._own_edits(own) or _widens(own)):
            return tuple(self._results_before(own.after))
        if own.first in self._gaps:
            return ()
        earlier = self._earlier.get(own.first)
        if own.first in self._parts or (earlier and self._is_input_of_host(earlier.dump)):
            return tuple(self._results_before(own.first))
        return ()

    def _is_input_of_host(self, dump: Dump) -> bool:
        own = self._passes.get(dump)
        return own is not None and dump is own.before and bool(own.resumed_at)

    def _results_before(self, dump: Dump) -> Iterator[InputPart]:
        """The step of a pass that runs others holds what came after those, so it is looked through."""
        earlier = self._earlier.get(dump)
        for name, part in self._parts.get(dump) or ([DumpPart("", earlier.dump)] if earlier else []):
            if self._is_input_of_host(part):
                yield from self._results_before(part)
                yield InputPart("", (self._key(part), "input"))
            else:
                yield InputPart(name, self._key(part))

    def _own_edits(self, own: Pass) -> tuple[Edit, ...]:
        if not all(dump in self._earlier for dump in own.resumed_at):
            return ()
        return tuple(Edit(self._earlier[dump].text, dump.text) for dump in own.resumed_at)

    def _input_after(self, dump: Dump) -> Dump | None:
        """The next pass's input, if that shows what became of a loop that was deleted."""
        number = self._numbers[dump] + 1
        if dump.header.remark != INVALIDATED or number == len(self._dumps):
            return None
        following = self._dumps[number]
        is_whole = following.contents.unit in ("functions", "module")
        return following if is_whole and following.header.when == "before" else None

    def _has_no_result(self, dump: Dump) -> bool:
        own = self._passes.get(dump)
        return own is not None and self._sides(own)[1] is None

    def _diagnostic_of(self, failed: Dump) -> str:
        """It comes before the dump, unless the two were written to different streams."""
        number = self._numbers[failed]
        previous = self._dumps[number - 1] if number else None
        start = previous.body if previous and previous.source is failed.source else 0
        return diagnostic(failed.source, start, failed.start) or diagnostic(
            failed.source, failed.body, failed.end
        )


def _widens(own: Pass) -> bool:
    """LLVM can print a loop before the pass that deletes it, and the whole module after."""
    if own.before is None or own.after is None:
        return False
    return own.after.contents.unit == "module" and own.before.contents.unit != "module"


def _printed(dump: Dump) -> Neighbour | None:
    return Neighbour(dump, dump.text) if dump.has_ir else None


def _slug(dump: Dump) -> str:
    name = dump.header.name
    if dump.header.is_notice:
        return f"{class_name(name)}-{INVALIDATED}"  # so that the pass's other runs keep their numbers
    return name.rpartition(" (")[2][:-1] if name.endswith(")") and " (" in name else class_name(name)


def _notes(own: Pass, given: Neighbour | None, result: Neighbour | None, repeated: set[str]) -> Iterator[str]:
    remark = own.after.header.remark if own.after else ""
    is_part = own.first.contents.unit != "module"
    if not (given and result) and is_part and not repeated.isdisjoint(own.first.contents.functions[:1]):
        yield _NAMESAKES
    elif result is None and own.after:
        yield _NOT_PRINTED.format(remark) if remark else _UNREADABLE
    elif remark == NO_CHANGE:
        yield _UNCHANGED
    elif result is None:
        yield _NO_RESULT.format(_PRINT_AFTER[own.first.header.language])
    elif given is None:
        yield _NO_INPUT.format(_PRINT_BEFORE[own.first.header.language])
    else:
        yield from (given.caveat, result.caveat)
    yield own.caveat
