"""Sorts the records of one process into compiles. Traces, logs and folders all build their tree here."""

from collections import defaultdict
from collections.abc import Hashable

from irlens_tui.model.node import Item
from irlens_tui.model.stack import Frame
from irlens_tui.readers.base import rank_node
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.code import Outline
from irlens_tui.readers.torch.records import Record
from irlens_tui.readers.torch.sections import NO_ID, Compile, CompileId, Origin, Section
from irlens_tui.readers.torch.vllm_log import Models


class News:
    """What has changed since the last batch."""

    def __init__(self) -> None:
        self.ranks: list[Item] = []
        self.sections: dict[Section, None] = {}
        self.facts: list[Item] = []

    def take(self) -> list[Item]:
        items = [*self.ranks, *(section.node() for section in self.sections), *self.facts]
        for pending in (self.ranks, self.sections, self.facts):
            pending.clear()
        return items


class Process:
    def __init__(self, news: News, origin: Origin) -> None:
        self.origin = origin
        self.rank: int | None = None
        self._news = news
        self._sections: dict[tuple[Hashable, CompileId], Section] = {}
        self._frames: defaultdict[Hashable, list[Compile]] = defaultdict(list)
        self._models = Models(news.sections)

    def set_rank(self, rank: int) -> None:
        node = rank_node(rank)
        self.rank, self.origin = rank, self.origin._replace(parent=node.key)
        self._models.forget()
        self._news.ranks.append(node)

    def add(self, record: Record, compile_id: CompileId, value: object = None) -> Section:
        """`value` is the outline of generated code, or the payload of a record in `READ_BY_SCAN`."""
        section = self._models.section_for(record, compile_id, value, self.origin)
        section = section or self._section(record, compile_id)
        section.add(record)
        self._news.sections[section] = None
        if isinstance(value, Outline):
            self._news.facts += section.add_code(record, value)
        elif record.name == names.KERNEL_INFO:
            self._news.facts += section.add_kernel_info(value)
        return section

    def _section(self, record: Record, compile_id: CompileId) -> Section:
        """An id that starts again is a new compile."""
        section = self._sections.get((self.rank, compile_id))
        begins = record.name in (names.START, names.RECOMPILE_REASONS)
        if section is None or (begins and isinstance(section, Compile) and section.started):
            section = self._sections[self.rank, compile_id] = self._new_section(record, compile_id)
        return section

    def _new_section(self, first: Record, compile_id: CompileId) -> Section:
        if compile_id == NO_ID:
            return Section(first, self.origin)
        autograd, frame, number = compile_id
        compiled = Compile(first, self.origin, compile_id)
        # A compile that hits the recompile limit is not named by any record of its own.
        earlier = self._frames[self.rank, autograd, frame]
        if number and earlier:
            compiled.function = earlier[-1].function
        earlier.append(compiled)
        return compiled

    def name_frame(self, compiled: Compile, function: Frame) -> None:
        """A log names the function only when it recompiles, which names the earlier compiles too."""
        compiled.function = function
        autograd, frame, _ = compiled.id
        for sibling in self._frames[self.rank, autograd, frame]:
            sibling.function = sibling.function or function
            self._news.sections[sibling] = None
