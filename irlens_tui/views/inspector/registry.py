"""The sections about a line, in their order. A new one is a module that defines a `Topic`, and a line here.

`row.py` lists the sections about a row of a table.
"""

from irlens_tui.views.inspector import cost, findings, history, loop, module, reasons, stack, types, values
from irlens_tui.views.inspector.topic import CursorLine, Inspection
from irlens_tui.workspace.tree import Entry

LINE_TOPICS = [
    stack.TOPIC,
    module.TOPIC,
    history.TOPIC,
    values.TOPIC,
    types.TOPIC,
    findings.TOPIC,
    reasons.TOPIC,
    cost.TOPIC,
    loop.TOPIC,
]
ENTRY_TOPICS = [stack.OF_ENTRY]


def inspect_line(line: CursorLine) -> Inspection:
    title = values.statement_label(line.document, line.statement)
    return Inspection(title or f"line {line.document.line_number(line.statement)}", line, LINE_TOPICS)


def inspect_entry(entry: Entry) -> Inspection:
    """Inspect a kernel, a module or a step that has no line under the cursor."""
    return Inspection(entry.label or "The input", entry, ENTRY_TOPICS)
