"""Sorts the records of one process into compiles. Traces, logs and folders all build their tree here."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache, partial

from irlens_tui.model.conditions import ConditionLog
from irlens_tui.model.node import Item
from irlens_tui.model.program import Communicates, CompileLog, FinalGraphs, FusionLog, HasCompiles
from irlens_tui.model.stack import Frame
from irlens_tui.readers.base import rank_node
from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.code import CodeSummary
from irlens_tui.readers.torch.conditions import conditions_of
from irlens_tui.readers.torch.fusion_reasons import fusion_report
from irlens_tui.readers.torch.outputs import final_graphs, node_stacks, output
from irlens_tui.readers.torch.records import TorchRecord
from irlens_tui.readers.torch.sections import NO_ID, CompileId, CompileSection, ProcessInfo, TraceSection
from irlens_tui.readers.torch.summary import summary
from irlens_tui.readers.torch.vllm_log import Models


class News:
    """What has changed since the last batch."""

    def __init__(self) -> None:
        self.ranks: list[Item] = []
        self.sections: dict[TraceSection, None] = {}
        self.facts: list[Item] = []
        self._told: set[type] = set()

    def tell_once(self, sign: Item) -> None:
        if type(sign) not in self._told:
            self._told.add(type(sign))
            self.facts.append(sign)

    def take(self) -> list[Item]:
        items = [*self.ranks, *(section.node() for section in self.sections), *self.facts]
        for pending in (self.ranks, self.sections, self.facts):
            pending.clear()
        return items


class Process:
    def __init__(self, news: News, origin: ProcessInfo) -> None:
        self.origin = origin
        self.rank: int | None = None
        self._news = news
        self._sections: dict[tuple[Hashable, CompileId], TraceSection] = {}
        self._frames: defaultdict[Hashable, list[CompileSection]] = defaultdict(list)
        self._compiles: defaultdict[str, list[CompileSection]] = defaultdict(list)
        self._models = Models(news.sections)
        self._has_vllm = False

    def set_rank(self, rank: int) -> None:
        node = rank_node(rank)
        self.rank = rank
        self.origin = self.origin._replace(parent=node.key)
        self._models.forget()
        self._news.ranks.append(node)

    def add(self, record: TorchRecord, compile_id: CompileId, value: object = None) -> TraceSection:
        """Add a record to its section, and return that section.

        `value` is the summary of generated code, or the payload of a record in `READ_BY_SCAN`.
        """
        section = self._models.section_for(record, compile_id, value, self.origin)
        section = section or self._section(record, compile_id)
        section.add(record)
        self._news.sections[section] = None
        if len(section.records) == 1:
            self._announce(section)
        self._has_vllm |= record.name.startswith("vllm_")
        if record.name == names.SCHEDULE:
            self._news.tell_once(Communicates())
        if record.name == names.FUSION_REASONS:
            self._news.facts.append(FusionLog(section.key, cache(partial(fusion_report, section.records))))
        if isinstance(value, CodeSummary):
            self._news.facts += section.add_code(record, value)
        elif record.name == names.KERNEL_INFO:
            self._news.facts += section.add_kernel_info(value)
        return section

    def _announce(self, section: TraceSection) -> None:
        summarise = None
        if isinstance(section, CompileSection):
            summarise = partial(summary, section)
            self._compiles[section.name].append(section)
            self._news.tell_once(HasCompiles())
        self._news.facts += [
            CompileLog(section.key, self.origin.path, summarise, partial(output, section)),
            ConditionLog(section.key, partial(conditions_of, section.records)),
            FinalGraphs(
                section.key,
                lambda: final_graphs(section.records, self._has_vllm),
                partial(node_stacks, section.records),
            ),
        ]

    def key_of(self, compile_name: str, offset: int) -> Hashable | None:
        """Return the key of the compile that had this id at that place in the log, or else the rank's key."""
        begun = [
            section for section in self._compiles.get(compile_name, ()) if section.records[0].start <= offset
        ]
        return begun[-1].key if begun else self.origin.parent

    def _section(self, record: TorchRecord, compile_id: CompileId) -> TraceSection:
        """Return the section for a record. An id that starts again begins a new compile."""
        section = self._sections.get((self.rank, compile_id))
        begins = record.name in (names.START, names.RECOMPILE_REASONS)
        if section is None or (begins and isinstance(section, CompileSection) and section.started):
            section = self._sections[self.rank, compile_id] = self._new_section(record, compile_id)
        return section

    def _new_section(self, first: TorchRecord, compile_id: CompileId) -> TraceSection:
        if compile_id == NO_ID:
            return TraceSection(first, self.origin)
        autograd, frame, number = compile_id
        compiled = CompileSection(first, self.origin, compile_id)
        # A compile that hits the recompile limit is not named by any record of its own.
        earlier = self._frames[self.rank, autograd, frame]
        if number and earlier:
            compiled.function = earlier[-1].function
        earlier.append(compiled)
        return compiled

    def name_frame(self, compiled: CompileSection, function: Frame) -> None:
        """Name the function of a compile and of its earlier compiles.

        A log names it only when it recompiles.
        """
        compiled.function = function
        autograd, frame, _ = compiled.id
        for sibling in self._frames[self.rank, autograd, frame]:
            sibling.function = sibling.function or function
            self._news.sections[sibling] = None
