"""Where the programs of two runs first differ, and what later steps add to that."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from irlens_tui.analysis.summary.programs import News, Program, Programs
from irlens_tui.analysis.summary.rows import Row, remark
from irlens_tui.diff.result import DIFFERENT, UNCHANGED
from irlens_tui.model.wording import first_few, plural
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry

_RUNS = {"added": "new", "removed": "old"}
_NAMED = 4


def change_rows(programs: Programs) -> list[Row]:
    """Tell each change once, however many programs have it. The largest program comes first."""
    labels = Labels()
    alike: defaultdict[Hashable, list[Program]] = defaultdict(list)
    lone: defaultdict[str, list[Entry]] = defaultdict(list)
    for program in sorted(programs.by_entry.values(), key=lambda program: -program.size):
        if program.differs and programs.is_in_both(program):
            alike[_signature(program)].append(program)
        elif program.differs:
            lone["new" if programs.runs.partners(program.entry)[1] else "old"].append(program.entry)
    rows = [row for group in alike.values() for row in _program_rows(programs, labels, group)]
    for run, entries in lone.items():
        each = [Row("program", labels.title(entry), entry=entry) for entry in entries]
        names = first_few([row.text for row in each], 2)
        rows.append(_of_one_run(Row("program", f"only the {run} run has {names}", names), run, each))
    return rows


def _signature(program: Program) -> Hashable:
    if not program.news:
        return program
    first = program.news[0]
    return first.entry.node.name, first.status, tuple(row.name for row in first.rewrites)


def _program_rows(programs: Programs, labels: Labels, alike: Sequence[Program]) -> Iterator[Row]:
    program, *others = alike
    subject = ""
    if len(programs.by_entry) > 1 and program.entry.parent:
        subject = f" of {labels.title(program.entry)}"
    if not program.news:
        yield _without_news(program, subject)
        return
    first, *later = program.news
    yield _news_row(program, first, "first", subject)
    if others:
        each = [Row("step", labels.title(other.entry), entry=other.news[0].entry) for other in others]
        yield remark(f"likewise in {first_few([row.text for row in each], 1)}", each)
    yield from (_news_row(program, news, "also", "") for news in later)
    if programs.follows_change:
        yield from _lone_passes(program, first.entry)
    if program.carried:
        steps = [_step_row(program, entry) for entry in program.carried]
        text = f"carried through {plural(len(steps), 'later step')}"
        if not program.is_followed:
            text = f"{plural(len(steps), 'other step')} with differences"
        elif program.lines_touched and not later and "changed" not in program.lone_passes.values():
            text += "; no change found at other source lines"
        yield remark(text, steps)


def _without_news(program: Program, subject: str) -> Row:
    """Describe a program that differs only in which steps it has."""
    entries = [entry for entry, step in program.steps.items() if step.counts.status in DIFFERENT]
    steps = [_step_row(program, entry) for entry in entries]
    names = first_few(list(dict.fromkeys(entry.node.name for entry in entries)), _NAMED)
    if all(program.lone_passes.get(entry) in UNCHANGED for entry in entries):
        text = f"the passes{subject} that only one run has changed nothing: {names}"
    else:
        text = f"some steps{subject} are in only one run: {names}"
    return Row("pass", text, names, entry=entries[0], folded=steps)


def step_name(program: Program, step: Entry) -> str:
    """Name a step within its program, as in `backward ▸ inductor_output_code`."""
    if step.parent is None or step.parent is program.entry or step is program.entry:
        return step.label
    return f"{step.parent.label} ▸ {step.label}"


def _step_row(program: Program, entry: Entry) -> Row:
    return Row("step", f"{step_name(program, entry)}  {program.steps[entry].counts.brief}", entry=entry)


def _news_row(program: Program, news: News, order: str, subject: str) -> Row:
    step = step_name(program, news.entry)
    text = f"{order} in {'the input of ' if news.is_input else ''}{step}{subject}"
    row = Row("step", text, news.entry.node.name, entry=news.entry, details=news.rewrites)
    if news.status in _RUNS:
        run = _RUNS[news.status]
        text += f", which only the {run} run has"
        if run == "old" and news.rewrites:  # Its arrows would otherwise read as from the old run to the new.
            text += "; what it did there"
        row = row._replace(kind="pass", text=text, is_own_step=True)
        return row._replace(old=run == "old", new=run == "new")
    if news.status == "lowered":
        return row._replace(text=f"{text}: the two texts are in different languages")
    return row


def _lone_passes(program: Program, told: Entry) -> Iterator[Row]:
    """Name the passes that changed something, and that the other run has nowhere in this program."""
    runs_by_name = defaultdict(set)
    for entry, step in program.steps.items():
        runs_by_name[entry.node.name].add(_RUNS.get(step.counts.status, "both"))
    for run in _RUNS.values():
        entries = [
            entry
            for entry, effect in program.lone_passes.items()
            if effect == "changed" and runs_by_name[entry.node.name] == {run}
        ]
        if entries and entries != [told]:
            counts = Counter(entry.node.name for entry in entries)
            names = [name if count == 1 else f"{name} ×{count}" for name, count in counts.most_common()]
            text = f"passes that changed only the {run} run: {first_few(names, _NAMED)}"
            each = [
                Row("pass", step_name(program, entry), entry=entry, is_own_step=True) for entry in entries
            ]
            yield _of_one_run(Row("pass", text, ", ".join(counts), is_own_step=True), run, each)


def _of_one_run(row: Row, run: str, members: Sequence[Row]) -> Row:
    folded = members if len(members) > 1 else ()
    return row._replace(old=run == "old", new=run == "new", entry=members[0].entry, folded=folded)
