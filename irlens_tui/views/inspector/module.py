"""The module that a line is in, and the names in the model of the inputs that it reads."""

from irlens_tui.ir.module_path import dotted
from irlens_tui.views.inspector.topic import Answer, CursorLine, Topic
from irlens_tui.views.targets import OpenTab


def _describe(line: CursorLine) -> Answer | None:
    from irlens_tui.ir.graph import Role

    document = line.document
    if document.placement is None or not document.placement.has_modules:
        return None
    if line.op.role is Role.FUNCTION and line.op is document.placement.flow.main:
        return Answer([("the whole model; enter shows its outline", "faint")], target=OpenTab("outline"))
    path = document.module_of(line.statement)
    parts = [(dotted(path), "") if path else ("unplaced", "faint")]
    for value in (*line.op.results, *line.op.operands):
        if value.source_name not in ("", value.name):
            parts.append((f"   {value.name} is {value.source_name}", "faint"))
    return Answer(parts, target=OpenTab("outline"))


TOPIC = Topic("Module", _describe, is_slow=True)
