"""Modules that Inductor generated, in its cache folder or alone."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.readers.file_text import file_text
from irlens_tui.readers.torch import notes
from irlens_tui.readers.torch.code import summarise_code, summary_lines
from irlens_tui.readers.torch.files import file_key, kernel_items
from irlens_tui.storage.source import Source

_HASHED_NAME = re.compile(r"(c[a-z2-7]{7})[a-z2-7]{44}\.py")
_OPENING = 4096


def batches(sources: Sequence[Source]) -> Iterator[list[Item]]:
    for source in sources:
        try:
            yield [_module_node(source), *kernel_items(source, file_key(source))]
        except TraceError as error:
            yield [Problem("", str(error))]


def _module_node(source: Source) -> Node:
    opening = source.peek(_OPENING)
    aot_id = summarise_code(summary_lines(opening, 0, len(opening))).aot_id
    number, _, direction = aot_id.partition("_")
    hashed = _HASHED_NAME.fullmatch(source.name)
    return Node(
        file_key(source),
        None,
        source.name,
        "step",
        label=f"{aot_id} {hashed[1]}".strip() if hashed else "",
        order=int(number) if number.isdecimal() else 0,
        note=notes.CODE_ALONE,
        text=partial(file_text, source, "python"),
        stem=f"module {direction}",
        details=lambda: {"file": source.path},
    )
