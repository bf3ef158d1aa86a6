"""Turns the dumps of one compilation into steps: each holds a pass's result, and is diffed with its input."""

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from irlens_tui.model.node import Edit, InputPart, Node, Remark, StepInput
from irlens_tui.readers.pass_log import missing_passes
from irlens_tui.readers.pass_log.dump import Dump, DumpPart, Neighbour, Neighbours, diagnostic
from irlens_tui.readers.pass_log.header import INVALIDATED, NO_CHANGE, class_name
from irlens_tui.readers.pass_log.llvm_neighbours import llvm_neighbours
from irlens_tui.readers.pass_log.mlir_neighbours import mlir_neighbours, repeated_keys
from irlens_tui.readers.pass_log.passes import Pass, crashed_in, passes_of, ran_inside_lowering
from irlens_tui.readers.pass_log.remarks import remarks_in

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


def step_nodes(
    parent: Hashable, dumps: Sequence[Dump], kernel: str = "", labels_kernel: bool = False
) -> Iterator[Node]:
    """Yield the steps of one compilation. A step is named after its function too, unless that is `kernel`.

    With `labels_kernel`, its label names that function as well, while its id still does not.
    """
    mlir = [dump for dump in dumps if dump.header.language == "mlir"]
    llvm = [dump for dump in dumps if dump.header.language == "llvm"]
    yield from _Steps(parent, mlir, kernel, labels_kernel).nodes()
    if mlir and llvm:
        group = Node((parent, "llvm"), parent, "llvm", label="LLVM passes", order=len(mlir))
        yield group
        parent = group.key
    yield from _Steps(parent, llvm, kernel, labels_kernel).nodes()


class _Steps:
    def __init__(self, parent: Hashable, dumps: Sequence[Dump], kernel: str, labels_kernel: bool) -> None:
        self._parent = parent
        self._dumps = dumps
        self._kernel = kernel
        self._labels_kernel = labels_kernel
        self._numbers = {dump: number for number, dump in enumerate(dumps)}
        chain = [dump for dump in dumps if dump.header.when != "internal"]
        self._passes = passes_of([dump for dump in chain if dump.header.when != "start"])
        self._repeated = repeated_keys(dump for dump in chain if dump.header.language == "mlir")
        self._inside_lowering = ran_inside_lowering(chain)
        chain = [dump for dump in chain if dump not in self._inside_lowering]
        earlier = self._neighbours(chain)
        self._earlier = earlier.of
        """The IR just before each dump, in that dump's scope."""
        self._parts = earlier.parts
        unpaired = any(run.after is None for run in self._passes.values())
        self._later = self._neighbours(chain[::-1]).of if unpaired else {}
        self._crashed = crashed_in(dumps) if dumps else None
        runs = list(dict.fromkeys(self._passes.values()))
        self._gaps = self._gaps_between(runs)
        self._prints_chosen = bool(self._gaps) or missing_passes.prints_chosen_passes(runs, self._repeated)
        self._before_headless = [number for number, dump in enumerate(dumps) if dump.contents.headless]

    def _gaps_between(self, runs: Sequence[Pass]) -> dict[Dump, Neighbour]:
        """Map each pass's input to what the printed passes had left, if unprinted ones changed the IR."""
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
            label="unprinted passes" + self._label_suffix(dump.partial_functions),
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
        latest_pass = self._parent
        for dump in self._dumps:
            run = self._passes.get(dump)
            if dump.header.when == "internal":
                yield self._artifact(dump, self._key(dump), latest_pass, dump.header.name, _INTERNAL)
            elif run is None:
                yield self._artifact(dump, self._key(dump), self._parent, "input")
            elif dump is run.first:
                latest_pass = self._key(dump)
                yield from self._pass_nodes(run)
        if self._dumps and (last := self._dumps[-1]).contents.crashed and not self._crashed:
            note = f"{_UNNAMED_CRASH} {diagnostic(last.source, last.body, last.end)}".strip()
            crash = self._artifact(last, (self._parent, "crash"), self._parent, "crash", note)
            yield crash._replace(text=last.output, has_failure=True, details=None)

    def _key(self, dump: Dump) -> Hashable:
        """Return the key of the node that shows this dump. A pass's two dumps share one."""
        run = self._passes.get(dump)
        return self._parent, self._numbers[run.first if run else dump]

    def _artifact(self, dump: Dump, key: Hashable, parent: Hashable, name: str, note: str = "") -> Node:
        slug = name + self._suffix(dump.partial_functions, "@")
        order = self._numbers[dump]
        return Node(key, parent, name, "artifact", slug, slug, order, note=note, text=dump.text)

    def _suffix(self, functions: Sequence[str], separator: str) -> str:
        if not functions or functions == (self._kernel,):
            return ""
        return separator + ",".join(functions[:2])

    def _label_suffix(self, functions: Sequence[str]) -> str:
        if self._labels_kernel and functions == (self._kernel,):
            return f" @{self._kernel}"
        return self._suffix(functions, " @")

    def _pass_nodes(self, run: Pass) -> Iterator[Node]:
        """Yield the step of one pass, with the nodes that stand in for its input or show its failure."""
        dump = run.first
        key = self._key(dump)
        header = dump.header
        earlier = self._earlier.get(dump)
        parent = self._key(run.host.first) if run.host else self._parent
        base = self._key(earlier.dump) if earlier else None
        if run.before and (earlier is None or self._has_no_result(earlier.dump)):
            base = (key, "input")
            yield self._artifact(dump, base, parent, "input")
        elif dump in self._gaps:
            gap = self._gap_node(dump, parent)
            base = gap.key
            yield gap
        given, result = self._input_and_result(run)
        why_it_spans = self._why_it_spans(run, given, result)
        spans_passes = bool(why_it_spans) or any(side.lacks_passes for side in (given, result) if side)
        functions = dump.partial_functions
        if header.target and not functions:
            functions = (header.target.rpartition(".")[2],)
        step_input = StepInput(
            parts=self._input_parts(run), direct_edits=self._direct_edits(run), spans_passes=spans_passes
        )
        if given:
            step_input = step_input._replace(base=base, text=given.text)
        step = Node(
            key,
            parent,
            header.name,
            "step",
            slug=_slug(dump) + self._suffix(dump.partial_functions, "@"),
            label=_BOILERPLATE.sub("", class_name(header.title)) + self._label_suffix(functions),
            order=self._numbers[dump],
            note=" ".join(filter(None, [*_notes(run, given, result, self._repeated), why_it_spans])),
            text=result.text if result else None,
            input=step_input,
            details=dump.details,
            remarks=self._remarks(run),
            track=dump.track,
        )
        if run.after and run.after.header.when == "failed":
            # What a failed pass leaves is no result: the step shows it, and only an artifact diffs it.
            note = f"{_FAILED} {self._diagnostic_of(run.after)}".strip()
            no_input = step_input._replace(base=None, text=None)
            yield step._replace(marks=("failed",), note=note, has_failure=True, input=no_input)
            if given:
                edits = Node((key, "edits"), key, "unfinished edits", "artifact", note=_UNFINISHED)
                yield edits._replace(text=step.text, input=StepInput(base, given.text))
        elif run.after is None and dump is self._crashed:
            note = f"{_CRASHED} {diagnostic(dump.source, dump.body, self._dumps[-1].end)}".strip()
            yield step._replace(marks=("crashed",), note=note, has_failure=True)
        else:
            yield step

    def _remarks(self, run: Pass) -> Callable[[], list[Remark]] | None:
        """Return a reader of what the pass printed, which follows its input or precedes its result."""
        printed_after = run.before
        if printed_after is None and (number := self._numbers[run.first]):
            printed_after = self._dumps[number - 1]
        if printed_after is None:
            return None
        return partial(remarks_in, printed_after, run.first.header.title)

    def _input_and_result(self, run: Pass) -> tuple[Neighbour | None, Neighbour | None]:
        """Return the pass's input and its result, each None if the log does not show it."""
        if run.after is None:
            return _printed(run.first), self._later.get(run.first)
        if run.after in self._inside_lowering:
            return _printed(run.after), _printed(run.after)
        if run.after.header.remark == NO_CHANGE:
            unchanged = self._earlier.get(run.after)
            return unchanged, unchanged
        if run.before and not run.after.has_ir and (following := self._input_after(run.after)):
            return self._earlier.get(following), _printed(following)
        if run.before is None or _result_is_wider(run):
            return self._earlier.get(run.after), _printed(run.after)
        return _printed(run.before), _printed(run.after)

    def _input_parts(self, run: Pass) -> tuple[InputPart, ...]:
        """List the steps that the pass's input is pieced together from, if there are several."""
        if run.after and (self._direct_edits(run) or _result_is_wider(run)):
            return tuple(self._results_before(run.after))
        if run.first in self._gaps:
            return ()
        earlier = self._earlier.get(run.first)
        if run.first in self._parts or (earlier and self._is_input_of_host(earlier.dump)):
            return tuple(self._results_before(run.first))
        return ()

    def _is_input_of_host(self, dump: Dump) -> bool:
        run = self._passes.get(dump)
        return run is not None and dump is run.before and bool(run.resumed_at)

    def _results_before(self, dump: Dump) -> Iterator[InputPart]:
        """Yield the steps that printed what precedes a dump, looking through those that ran other passes."""
        earlier = self._earlier.get(dump)
        parts = self._parts.get(dump, [])
        if earlier and not parts:
            parts = [DumpPart("", earlier.dump)]
        for name, part in parts:
            if self._is_input_of_host(part):
                yield from self._results_before(part)
                yield InputPart("", (self._key(part), "input"))
            else:
                yield InputPart(name, self._key(part))

    def _direct_edits(self, run: Pass) -> tuple[Edit, ...]:
        """List what a pass that runs others did itself, between those."""
        if not all(dump in self._earlier for dump in run.resumed_at):
            return ()
        return tuple(Edit(self._earlier[dump].text, dump.text) for dump in run.resumed_at)

    def _input_after(self, dump: Dump) -> Dump | None:
        """Return the next pass's input, if that shows what became of a loop that was deleted."""
        number = self._numbers[dump] + 1
        if dump.header.remark != INVALIDATED or number == len(self._dumps):
            return None
        following = self._dumps[number]
        is_whole = following.contents.unit in ("functions", "module")
        return following if is_whole and following.header.when == "before" else None

    def _has_no_result(self, dump: Dump) -> bool:
        run = self._passes.get(dump)
        return run is not None and self._input_and_result(run)[1] is None

    def _diagnostic_of(self, failed: Dump) -> str:
        """Find the error message. It precedes the dump, unless the two were written to different streams."""
        number = self._numbers[failed]
        previous = self._dumps[number - 1] if number else None
        start = previous.body if previous and previous.source is failed.source else 0
        return diagnostic(failed.source, start, failed.start) or diagnostic(
            failed.source, failed.body, failed.end
        )


def _result_is_wider(run: Pass) -> bool:
    """Say whether LLVM printed a loop before the pass, and the whole module after it."""
    if run.before is None or run.after is None:
        return False
    return run.after.contents.unit == "module" and run.before.contents.unit != "module"


def _printed(dump: Dump) -> Neighbour | None:
    return Neighbour(dump, dump.text) if dump.has_ir else None


def _slug(dump: Dump) -> str:
    name = dump.header.name
    if dump.header.is_notice:
        return f"{class_name(name)}-{INVALIDATED}"  # so that the pass's other runs keep their numbers
    if name.endswith(")") and " (" in name:  # `Early CSE (early-cse)`
        return name.rpartition(" (")[2].removesuffix(")")
    return class_name(name)


def _notes(run: Pass, given: Neighbour | None, result: Neighbour | None, repeated: set[str]) -> Iterator[str]:
    """Yield the sentences that say why a side of the diff is missing, or what else the diff includes."""
    remark = run.after.header.remark if run.after else ""
    is_part = run.first.contents.unit != "module"
    if not (given and result) and is_part and not repeated.isdisjoint(run.first.contents.functions[:1]):
        yield _NAMESAKES
    elif result is None and run.after:
        yield _NOT_PRINTED.format(remark) if remark else _UNREADABLE
    elif remark == NO_CHANGE:
        yield _UNCHANGED
    elif result is None:
        yield _NO_RESULT.format(_PRINT_AFTER[run.first.header.language])
    elif given is None:
        yield _NO_INPUT.format(_PRINT_BEFORE[run.first.header.language])
    else:
        yield from (given.caveat, result.caveat)
    yield run.caveat
