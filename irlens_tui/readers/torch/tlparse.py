"""The folder that tlparse makes of a trace: a folder for each compile, a numbered file for each record."""

import html
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.program import Span, TimeLog
from irlens_tui.model.stack import Frame
from irlens_tui.model.text import Text
from irlens_tui.readers.base import decode
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.code import summarise_code, summary_lines
from irlens_tui.readers.torch.files import artifact_node
from irlens_tui.readers.torch.graph_text import lacks_return
from irlens_tui.readers.torch.process import News, Process
from irlens_tui.readers.torch.records import Content, TorchRecord, sniffed
from irlens_tui.readers.torch.sections import CompileId, CompileSection, ProcessInfo
from irlens_tui.readers.torch.timing import listed_events, outermost_spans
from irlens_tui.storage.source import Source

_RECORD_FILE = re.compile(r"(?P<name>.+?)(?:_c[a-z2-7]{51})?_(?P<number>\d{1,9})\.\w+")
"""`aot_joint_graph_6.txt`. Generated code has its hash before the number, which counts the records."""
_TAG = re.compile(r"<[^<>]*>")
_FUNCTION = re.compile(r"<li>([^<>]*):(\d{1,9}) in ([^<>]*)<")
_METRICS = {
    "entire_frame_compile_time_s": r"Entire Frame \[\?\]: ([\d.]+)",
    "backend_compile_time_s": r"Backend \[\?\]: ([\d.]+)",
    "inductor_compile_time_s": r"Inductor \[\?\]: ([\d.]+)",
    "code_gen_time_s": r"Code Gen Time: ([\d.]+)",
}
_FAILURE = re.compile(r"Failure Exception: (.*)\s+Failure Reason: (.*)")


@dataclass(slots=True, eq=False)
class RecordFile(TorchRecord):
    def content(self) -> Content:
        data = self.source.read_all()
        if not self.source.name.endswith(".html"):
            return Content({}, data)
        page = decode(data)
        if self.name in names.CODE:
            text = _without_markup(page.partition(">\n")[2].rpartition("</pre>")[0] or page)
            return Content({}, text.encode(errors="surrogateescape"), interrupted="</pre>" not in page)
        lines = _without_markup(page.rpartition("</head>")[2].replace("<br>", "\n")).split("\n")
        text = "".join(f"{line.strip()}\n" for line in lines if line.strip())
        return Content({self.name: _metrics(text)}, text.encode(errors="surrogateescape"))

    def text(self, dialect: str | None = None) -> Text:
        content = self.content()
        text = Text(decode(content.payload), dialect) if dialect else sniffed(content.payload)
        is_cut = content.interrupted or (text.dialect == "fx" and lacks_return(text.content))
        return text._replace(incomplete=is_cut)


def _without_markup(page: str) -> str:
    return html.unescape(_TAG.sub("", page))


def _metrics(text: str) -> Mapping[str, object]:
    """Recover the fields of the metrics record that tlparse's page shows."""
    times = {name: re.search(pattern, text) for name, pattern in _METRICS.items()}
    metrics: dict[str, object] = {name: float(time[1]) for name, time in times.items() if time}
    if failure := _FAILURE.search(text):
        metrics |= {"fail_type": failure[1], "fail_reason": failure[2]}
    return metrics


def batches(folder: str, files: Sequence[Source], rank: int | None) -> Iterator[list[Item]]:
    news = News()
    process = Process(news, ProcessInfo(folder, {}))
    if rank is not None:
        process.set_rank(rank)
    # What has no number is tlparse's own page of a record that is here too.
    matches = {file: match for file in files if (match := _RECORD_FILE.fullmatch(file.name))}
    for file in sorted(matches, key=lambda file: int(matches[file]["number"])):
        try:
            _add(process, RecordFile(file, matches[file]["name"], 0))
        except TraceError as error:
            news.facts.append(Problem("", str(error)))
        yield news.take()
    yield [
        TimeLog(partial(_spans, process, file), process.origin.parent)
        for file in files
        if file.name == names.TLPARSE_EVENTS
    ]


def copies(folder: str, files: Sequence[Source], parent: Hashable | None) -> Iterator[list[Item]]:
    """List the files beside a raw.log. They only repeat its records, so they are artifacts and not steps."""
    group = Node(("tlparse", folder), parent, "tlparse_files", what="copies from raw.log", order=2)
    yield [
        group,
        *(artifact_node(file, group.key, file.name) for file in files if file.name != names.TLPARSE_EVENTS),
    ]


def _spans(process: Process, events: Source) -> Iterator[tuple[Hashable | None, Span]]:
    for outermost in outermost_spans(listed_events(events)):
        yield process.key_of(outermost.compile, 0), outermost.span


def _add(process: Process, record: RecordFile) -> None:
    value: object = None
    if record.name in names.CODE:
        code = record.content().payload
        value = summarise_code(summary_lines(code, 0, len(code)))
    elif record.name in names.READ_BY_SCAN:
        value = record.json()
    section = process.add(record, _compile_id(record.source), value)
    if record.name == names.METRICS and isinstance(section, CompileSection):
        page = decode(record.source.read_all())
        if "Failure Exception: " in page:
            failure = _FAILURE.search(_without_markup(page))
            section.failure_kind = names.failure_kind(failure[1].strip(), failure[2]) if failure else "error"
        if function := _FUNCTION.search(page):
            frame = Frame(html.unescape(function[1]), int(function[2]), html.unescape(function[3]))
            process.name_frame(section, frame)


def _compile_id(source: Source) -> CompileId:
    """Read the compile id from the name of the file's folder.

    `-_0_1_0` holds compiled autograd's number, the frame, its compile, and the attempt.
    """
    parts = ["-", *source.folder.rpartition("/")[2].split("_")][-4:-1]
    return CompileId(*(None if part == "-" else int(part) for part in parts))
