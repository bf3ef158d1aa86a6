"""What differs in what went into two runs: versions, settings, the user's source, and inputs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

from irlens_tui.analysis.program.logs import logs_in
from irlens_tui.analysis.summary.inputs import ABSENT, InputChange
from irlens_tui.analysis.summary.programs import Program, Programs
from irlens_tui.analysis.summary.rows import Row, remark
from irlens_tui.analysis.summary.sources import SourceEdit, edits_in_files, edits_in_text
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.conditions import ConditionLog, Conditions
from irlens_tui.model.recording import Manifest
from irlens_tui.model.text import split_lines
from irlens_tui.model.wording import plural
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.two_runs import Side, TwoRuns

_WORD = re.compile(r"[A-Za-z]+|\d+")
_SMALLEST_SHARE = 0.1
"""A program under this share of the largest is a helper, whose inputs follow from the code that calls it."""
_LONGEST_VALUE = 160


class _Recorded(NamedTuple):
    """The conditions of a kernel, compile or module in one run."""

    entry: Entry
    conditions: Conditions


class Causes:
    """Reads the conditions of both runs once. The steps add edits and inputs as they are compared."""

    def __init__(self, runs: TwoRuns, top: Entry | None, unknowns: Unknowns) -> None:
        self._runs = runs
        old = self._recorded(runs.old, unknowns)
        new = self._recorded(runs.new, unknowns)
        self._generated = {place for (place, _), each in (old | new).items() if each.conditions.is_generated}
        self._versions = list(self._version_rows(old.values(), new.values()))
        # The whole job's environment is no container, and holds for every part of the job.
        pairs = [
            (old[place, record], after)
            for (place, record), after in new.items()
            if (place, record) in old and (place is None or is_within(place, top) or is_within(top, place))
        ]
        self._settings = _without_repeats([row for pair in pairs for row in self._setting_rows(*pair)])
        self._manifests = [side.workspace.facts.of(Manifest)[-1:] for side in (runs.old, runs.new)]
        self._edits_by_file: Mapping[str, Sequence[SourceEdit]] = {}
        if all(self._manifests):
            self._edits_by_file = edits_in_files(*(manifests[0].sources for manifests in self._manifests))
        self._kernel_edits: dict[Program, list[Row]] = {}

    def rows(self, programs: Programs) -> list[Row]:
        differing = [
            program
            for program in programs.by_entry.values()
            if program.news and program.entry not in self._generated
        ]
        differing.sort(key=lambda program: -program.size)
        edits = self._source_rows(differing)
        versions, settings = self._stated_rows(programs)
        chosen = [*self._settings, *settings, *_input_rows(differing)]
        rows = [*self._versions, *versions, *edits, *(row for row in chosen if not _follows_from(row, edits))]
        # A graph lists only the inputs that it uses, so any other cause can make one come or go.
        rows = [row for row in rows if not (row.kind == "input" and ABSENT in (row.old, row.new))] or rows
        command = self._command_row()
        if command and not rows:
            return [command]
        if len(rows) > 1:
            rows.append(remark("These all differ. The runs do not show which of them made the change."))
        if command:
            rows.append(remark(command.text))
        return rows

    def why_none(self) -> str:
        if all(self._manifests):
            return "none found in the recorded versions, settings, source, inputs or command"
        return "none found in these files; `irlens-tui record` would keep versions, settings and source"

    def _recorded(self, side: Side, unknowns: Unknowns) -> dict[tuple[Entry | None, str], _Recorded]:
        """Read a run's conditions, by their place in the tree of both runs and their kind of record."""
        recorded: dict[tuple[Entry | None, str], _Recorded] = {}
        for entry, log in logs_in(side.workspace, ConditionLog, side.top):
            checkpoint()
            place = None if entry.node.kind == "artifact" else self._runs.standing_for(entry) or entry
            with unknowns.reading(side.workspace, "settings"):
                recorded |= {(place, each.record): _Recorded(entry, each) for each in log.read()}
        return recorded

    def _version_rows(self, old: Iterable[_Recorded], new: Iterable[_Recorded]) -> Iterator[Row]:
        before = _versions(old)
        for package, after in _versions(new).items():
            if package not in before:
                continue
            was = ", ".join(sorted(_with_builds_if_both(before[package], after)))
            now = ", ".join(sorted(_with_builds_if_both(after, before[package])))
            if was != now:
                yield self._with_evidence(_version_row(package, was, now), next(iter(after.values())))

    def _setting_rows(self, old: _Recorded, new: _Recorded) -> Iterator[Row]:
        before = old.conditions
        after = new.conditions
        names: Iterable[str] = {**before.settings, **after.settings}
        # A default that changed follows from the version, which a record such as XLA's does not name.
        if before.chosen is not None and after.chosen is not None and (self._versions or after.unlisted):
            names = dict.fromkeys([*before.chosen, *after.chosen])
        for name in names:
            if not after.unlisted and not (name in before.settings and name in after.settings):
                continue
            was = before.settings.get(name, before.unlisted)
            now = after.settings.get(name, after.unlisted)
            if was != now:
                yield self._with_evidence(_setting_row(name, was, now), new)

    def _stated_rows(self, programs: Programs) -> tuple[list[Row], list[Row]]:
        """Compare the versions, and the settings, that the programs' first texts state."""
        versions: dict[str, Row] = {}
        settings: dict[str, Row] = {}
        for program in programs.by_entry.values():
            if program.stated is None:
                continue
            old, new = program.stated
            step = self._runs.tree.get(new.node)
            for name, was, now in _differences(old.versions, new.versions):
                versions.setdefault(name, _version_row(name, was, now)._replace(entry=step))
            for name, was, now in _differences(old.settings, new.settings):
                settings.setdefault(name, _setting_row(name, was, now)._replace(entry=step))
        return list(versions.values()), list(settings.values())

    def _with_evidence(self, row: Row, recorded: _Recorded) -> Row:
        shown = self._runs.standing_for(recorded.entry)
        return row._replace(entry=shown, find_record=partial(self._record_line, recorded, row.name))

    def _record_line(self, recorded: _Recorded, name: str) -> tuple[Entry, int | None] | None:
        """Find the record that has a setting or a version, and the first line of it that names that."""
        entry = self._runs.new.workspace.tree.locate(recorded.conditions.node, recorded.entry.node.key)
        shown = self._runs.standing_for(entry) if entry else None
        if shown is None or shown.node.text is None:
            return None
        word = re.compile(rf"\b{re.escape(name.rpartition('.')[2])}(?:\b|_version)")
        lines = enumerate(split_lines(shown.node.text().content))
        return shown, next((number for number, line in lines if word.search(line)), None)

    def _source_rows(self, programs: Sequence[Program]) -> list[Row]:
        """List each edit once. A file that both runs kept says more than the lines that traces quote."""
        quoted = []
        for program in programs:
            if program not in self._kernel_edits:
                self._kernel_edits[program] = self._edits_to_kernel(program)
            quoted += self._kernel_edits[program]
            quoted += [_source_row(edit, program.news[0].entry) for edit in program.edits]
        evidence = {(row.file, row.line): row.entry for row in quoted}
        rows = [
            _source_row(edit, evidence.get((edit.file, edit.line)))
            for edits in self._edits_by_file.values()
            for edit in edits
        ]
        rows += [row for row in quoted if row.file not in self._edits_by_file]
        return list({(row.file, row.line): row for row in rows}.values())

    def _edits_to_kernel(self, program: Program) -> list[Row]:
        for entry in filter(self._runs.is_source, program.entry.children):
            if texts := self._runs.run_pair(entry).texts():
                old, new = texts
                edits = edits_in_text(new.path, old.content, new.content, new.first_line)
                return [_source_row(edit, entry) for edit in edits]
        return []

    def _command_row(self) -> Row | None:
        """Compare the arguments of two recorded jobs. Leave out paths, which differ between equal runs."""
        if not all(self._manifests):
            return None
        old, new = ([word for word in each[0].command[1:] if "/" not in word] for each in self._manifests)
        hunks = [hunk for hunk in SequenceMatcher(None, old, new).get_opcodes() if hunk[0] != "equal"]
        if not hunks:
            return None
        was = " … ".join(_arguments(old, start, end) for _, start, end, _, _ in hunks)
        now = " … ".join(_arguments(new, start, end) for _, _, _, start, end in hunks)
        return Row("setting", f"the command differs: {_short(was)} → {_short(now)}", "command", was, now)


def _version_row(package: str, old: str, new: str) -> Row:
    return Row("version", f"{package} {old} → {new}", package, old, new)


def _setting_row(name: str, old: str, new: str) -> Row:
    return Row("setting", f"{name}: {_short(old)} → {_short(new)}", name, old, new)


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> list[tuple[str, str, str]]:
    return [(name, old[name], value) for name, value in new.items() if old.get(name, value) != value]


def _arguments(command: Sequence[str], start: int, end: int) -> str:
    """Spell some arguments. A value comes with the option before it."""
    if 0 < start < end and command[start - 1].startswith("-") and not command[start].startswith("-"):
        start -= 1
    return " ".join(command[start:end]) or "(nothing)"


def _versions(records: Iterable[_Recorded]) -> dict[str, dict[str, _Recorded]]:
    """Collect each package's versions, each with a record that names it."""
    versions: defaultdict[str, dict[str, _Recorded]] = defaultdict(dict)
    for recorded in records:
        for package, version in recorded.conditions.versions.items():
            versions[package].setdefault(version, recorded)
    return versions


def _with_builds_if_both(versions: Iterable[str], others: Iterable[str]) -> set[str]:
    """Drop the `+cpu` of `2.13.0+cpu` unless the other run names a build too. Some records leave it out."""
    builds = {version for version in versions if "+" in version}
    if builds and any("+" in other for other in others):
        return builds
    return {version.partition("+")[0] for version in versions}


def _without_repeats(settings: Sequence[Row]) -> list[Row]:
    """Keep one row for each setting. A variable is told with the compiler's setting that it sets."""
    kept: dict[str, Row] = {}
    for row in sorted(settings, key=lambda row: "unset" in (row.old, row.new) or row.name.isupper()):
        is_variable = row.name.isupper() and "_" in row.name
        names = (name for name in kept if is_variable and not name.isupper() and _sets(row.name, name))
        if name := next(names, None):
            if row.name not in kept[name].text:
                kept[name] = kept[name]._replace(text=f"{kept[name].text} (set by {row.name})")
        else:
            kept.setdefault(row.name, row)
    return list(kept.values())


def _sets(variable: str, setting: str) -> bool:
    """Say whether their names end alike, as `TRITON_DEFAULT_FP_FUSION` and `enable_fp_fusion` do."""
    return _words(variable)[-len(ending := _words(setting.rpartition(".")[2])[-2:]) :] == ending


def _words(text: object) -> list[str]:
    return _WORD.findall(str(text).lower())


def _follows_from(row: Row, edits: Sequence[Row]) -> bool:
    """Say whether an edit spells out a setting's or an input's change, as `batch = 16` does for a size."""
    gained = set(_words(row.new)) - set(_words(row.old))
    return any(gained & (set(_words(edit.new)) - set(_words(edit.old))) for edit in edits)


def _source_row(edit: SourceEdit, entry: Entry | None) -> Row:
    name = f"{posixpath.basename(edit.file)}:{edit.line}"
    old = _first_line(edit.old)
    new = _first_line(edit.new)
    if edit.old == edit.new:
        text = f"{name} indented otherwise: {new}"
    elif edit.old and edit.new:
        text = f"{name} edited: {old} → {new}"
    elif edit.new:
        text = f"{name} added: {new}"
    else:
        text = f"{name} removed: {old}"
    lines = [*(remark(f"- {line}") for line in edit.old), *(remark(f"+ {line}") for line in edit.new)]
    before = "\n".join(edit.old)
    after = "\n".join(edit.new)
    return Row(
        "source", text, name, before, after, entry, edit.file, edit.line, folded=() if entry else lines
    )


def _first_line(lines: Sequence[str]) -> str:
    if len(lines) > 1:
        return f"{_short(lines[0])} (and {plural(len(lines) - 1, 'more line')})"
    return _short("".join(lines))


def _input_rows(programs: Sequence[Program]) -> Iterator[Row]:
    """Make one row for all the inputs that changed alike. The programs come largest first."""
    alike: defaultdict[Hashable, dict[str, tuple[InputChange, Entry]]] = defaultdict(dict)
    for program in programs:
        if program.size >= _SMALLEST_SHARE * programs[0].size:
            for change in program.inputs:
                alike[change.pattern].setdefault(change.name, (change, program.news[0].entry))
    for changes in alike.values():
        rows = [_input_row(*each) for each in changes.values()]
        first = min(rows, key=lambda row: len(row.name))  # Data has a shorter name than a weight.
        if len(rows) > 1:
            text = f"{first.text}, and {plural(len(rows) - 1, 'more input')} alike"
            first = first._replace(text=text, folded=[row for row in rows if row is not first])
        yield first


def _input_row(change: InputChange, step: Entry) -> Row:
    text = f"input {change.name}: {change.old} → {change.new}"
    return Row("input", text, change.name, change.old, change.new, step, step_line=change.line)


def _short(value: str) -> str:
    if len(value) > _LONGEST_VALUE:
        return value[:_LONGEST_VALUE] + "…"
    return value or '""'
