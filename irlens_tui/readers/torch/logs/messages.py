"""Which record of a trace each message stands for, and its text as the trace has it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from irlens_tui.model.text import Text
from irlens_tui.readers.base import decode
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.graph_text import lacks_return
from irlens_tui.readers.torch.logs.lines import lines_of_writer, message_lines
from irlens_tui.readers.torch.records import Content, TorchRecord


class MessageKind(NamedTuple):
    name: str
    setting: str
    """The word in TORCH_LOGS that prints it."""
    heading: str
    """A pattern for the message's first two lines."""
    heading_lines: int
    """How many lines stand before the text."""


def _graph(name: str, setting: str, title: str) -> MessageKind:
    """Describe the message that prints a graph.

    It has `TRACED GRAPH` above `===== Forward graph 0 =====`, or it has `Forward graph (from cache)`.
    """
    return MessageKind(
        name, setting, rf"TRACED GRAPH\n ===== {title}(?: \d+)? =====|{title} \(from cache\)", 2
    )


KINDS = (
    _graph(names.DYNAMO_GRAPH, "graph_code", r"__compiled_fn_\w+"),
    _graph("compiled_autograd_graph", "compiled_autograd", "Compiled autograd graph"),
    _graph("before_pre_grad_graph", "pre_grad_graphs", "BEFORE PRE GRAD"),
    _graph(names.JOINT, "aot_joint_graph", "Joint graph"),
    # It is an inference graph until a backward graph follows it.
    _graph(names.INFERENCE, "aot_graphs", "Forward graph"),
    _graph(names.BACKWARD, "aot_graphs", "Backward graph"),
    _graph("inductor_post_grad_graph", "post_grad_graphs", "AFTER POST GRAD"),
    MessageKind("before_fusion", "ir_pre_fusion", "BEFORE FUSION", 1),
    MessageKind("after_fusion", "ir_post_fusion", "AFTER FUSION", 1),
    MessageKind(names.OUTPUT_CODE, "output_code", "Output code:", 1),
    MessageKind("inductor_aot_wrapper_code", "output_code", "Output wrapper code:", 1),
    MessageKind("inductor_aot_kernel_code", "output_code", "Output kernel code:", 1),
    MessageKind(names.RECOMPILE_REASONS, "recompiles", "Recompiling function ", 2),
    MessageKind(names.GRAPH_BREAK, "graph_breaks", "Graph break", 0),
    MessageKind(names.LIMIT_WARNING, "recompiles", r"torch\._dynamo hit config\.\w*limit", 0),
    MessageKind(names.GUARDS, "guards", r"\nTREE_GUARD_MANAGER", 0),
)
SETTINGS = {kind.name: kind.setting for kind in KINDS} | {names.FORWARD: "aot_graphs"}

_FILE_BEFORE_CLASS = re.compile(rb" .*? (?=class \S+\()")
"""A traced graph's first line starts with the name of a file: ` <eval_with_key>.2 class GraphModule(`."""
_STACK_LINE = re.compile(r"^ {4}- (?= |User stack trace:)", re.MULTILINE)
"""The lines of a guard's stack each have a dash, as if they were guards."""
_FAILED_GUARD = re.compile(r"^ {4}- (.*(?:\n(?! {4}(?:- |guard \d+ failures)).*)*)", re.MULTILINE)
"""`    - 0/0: tensor 'x' size mismatch`, and any further lines of it."""


def kind_of(first_lines: Sequence[str]) -> MessageKind | None:
    opening = "\n".join(line.rstrip() for line in first_lines)
    return next((kind for kind in KINDS if re.match(kind.heading, opening)), None)


def _failed_guards(message: str) -> list[str]:
    return _FAILED_GUARD.findall(_STACK_LINE.sub("", message))


@dataclass(slots=True, eq=False)
class Message(TorchRecord):
    prefix: bytes = b""
    heading_lines: int = 0

    def content(self) -> Content:
        lines, torn = message_lines(self.source.read(self.start, self.end), self.prefix)
        del lines[: self.heading_lines]
        if self._is_graph and lines and (file := _FILE_BEFORE_CLASS.match(lines[0])):
            lines[0] = lines[0][file.end() :]
            if lines[-2:] == [b"", b""]:  # The message adds one line end to the graph's own.
                lines.pop()
        payload = b"\n".join(lines)
        if self.name == names.RECOMPILE_REASONS and (guards := _failed_guards(decode(payload))):
            listed = guards[0] if len(guards) == 1 else json.dumps(guards, indent=2)
            payload = listed.encode(errors="surrogateescape")
        return Content({}, payload, interrupted=torn)

    def text(self, dialect: str | None = None) -> Text:
        content = self.content()
        text = Text(decode(content.payload), dialect or "text")
        return text._replace(incomplete=content.interrupted or self._stops_short(text.content))

    @property
    def _is_graph(self) -> bool:
        return self.name.endswith("_graph")

    def _stops_short(self, content: str) -> bool:
        """Say whether the message was cut. A log has no checksums, so only the text itself can show it."""
        if self._is_graph:
            return lacks_return(content)
        return self.last and self.name == names.OUTPUT_CODE and "compiled_module_main('" not in content


class FusionMessages(Message):
    """All the short messages about one graph's fusions, which `record` writes as one artifact too."""

    __slots__ = ()

    def content(self) -> Content:
        return Content({}, b"\n".join(lines_of_writer(self.source.read(self.start, self.end), self.prefix)))
