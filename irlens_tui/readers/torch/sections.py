"""The containers that a log's records are sorted into. Each is one node, with children made on demand."""

import os
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from irlens_tui.model.node import Node
from irlens_tui.model.records import Kernel
from irlens_tui.model.stack import Frame, Stack
from irlens_tui.readers.json_text import integer, mapping
from irlens_tui.readers.torch import diagnostics, names, notes
from irlens_tui.readers.torch.code import CodeSummary, kernel_key
from irlens_tui.readers.torch.records import TorchRecord
from irlens_tui.readers.torch.steps import section_nodes


class CompileId(NamedTuple):
    """All attempts at a compile share it."""

    autograd: int | None
    """Compiled autograd's number."""
    frame: int | None
    number: int | None
    """Which compile of that frame it is, from 0."""


NO_ID = CompileId(None, None, None)
_WRAPPER = re.compile(r"forward|__call__|inner|_fn|\w*(?:wrap|decorat)\w*")
"""The names of functions that say nothing of what was compiled."""


class ProcessInfo(NamedTuple):
    """What all the sections of one process share."""

    path: str
    files: dict[int | None, str]
    """Its table of the file numbers in its stacks."""
    parent: Hashable | None = None
    pid: int | None = None
    """Given only where it tells the process from the first one of its log."""
    unrecorded: Callable[[str], str] | None = None
    """For an input that holds less than a trace does: see `Node.unrecorded`."""
    settings: Collection[str] | None = None
    """For the output of TORCH_LOGS, the words that its messages show to be set."""


class TraceSection:
    under_vllm = False

    def __init__(self, first: TorchRecord, origin: ProcessInfo, tag: str = "section") -> None:
        self.key: Hashable = (tag, *first.key)
        self.origin = origin
        self.records: list[TorchRecord] = []
        self.cached = False
        self.cut = False
        self._is_vllm_warm_start = False
        self._logged_error = False
        self._code: TorchRecord | None = None
        self._kernel_info: Mapping[str, Any] = {}

    @property
    def failed(self) -> bool:
        return self._logged_error

    def add(self, record: TorchRecord) -> None:
        self.records.append(record)
        self._logged_error |= record.name == names.ERROR
        self.cached |= record.shows_cache_hit
        self._is_vllm_warm_start |= self.cached and record.name == names.VLLM_END
        if names.LOWERING.get(record.name, names.WRAPPER) < names.WRAPPER:
            self._code = None
            self._kernel_info = {}

    def add_code(self, code: TorchRecord, summary: CodeSummary) -> Iterator[Kernel]:
        code.aot_id = summary.aot_id
        code.kernels = tuple(summary.kernels)
        self._code = code if code.kernels else self._code
        for name, stem in summary.kernels.items():
            yield self._kernel(code, name, stem)
        self._kernel_info = {}

    def add_kernel_info(self, info: object) -> Iterator[Kernel]:
        """Take in the facts about kernels.

        AOTInductor logs them before the code, and torch.compile after it.
        """
        self._kernel_info = mapping(info)
        if self._code:
            yield from [self._kernel(self._code, name) for name in self._code.kernels]
            self._kernel_info = {}

    def _kernel(self, code: TorchRecord, name: str, source_key: str | None = None) -> Kernel:
        info = mapping(self._kernel_info.get(name))
        pairs = info["only_config"] if isinstance(info.get("only_config"), list) else ()
        config = {str(pair[0]): pair[1] for pair in pairs if isinstance(pair, list) and len(pair) == 2}
        return Kernel(
            kernel_key(code.key, name),
            name,
            num_warps=integer(config.get("num_warps")),
            num_stages=integer(config.get("num_stages")),
            compile_us=integer(info.get("compile_time_us")),
            source_key=source_key,
            inside=self.key,
            defined_in=code.key,
        )

    def node(self) -> Node:
        """Return the section's node as it stands now. Later records need a new node."""
        return Node(
            self.key,
            self.origin.parent,
            "no_compile_id",
            label="no compile id",
            what="other records",
            order=1,
            marks=tuple(mark for mark, applies in self._marks().items() if applies),
            note=notes.CACHE_HIT if self.cached else notes.NO_ID,
            has_failure=self.failed,
            stacks=self._stacks,
            children=partial(self._children, len(self.records)),
            unrecorded=self._unrecorded,
            unplaced=notes.VLLM_WARM_START if self._is_vllm_warm_start else "",
        )

    def _marks(self) -> dict[str, bool]:
        return {
            f"pid {self.origin.pid}": self.origin.pid is not None,
            "failed": self.failed,
            "cache hit": self.cached,
            "cut off": self.cut,
        }

    def _unrecorded(self, node: Node) -> str:
        step = names.OUTPUT_CODE if node.kind == "kernel" else node.name
        if self.cached and step not in names.LOGGED_BY_CACHE_HIT:
            return notes.NOT_LOGGED_BY_CACHE_HIT
        if self.origin.unrecorded:
            return self.origin.unrecorded(step)
        return notes.NOT_IN_TRACE if step in names.FUSION else ""

    def _children(self, count: int) -> list[Node]:
        return section_nodes(self.key, self.records[:count], self.under_vllm)

    def _stacks(self) -> Sequence[Stack]:
        return diagnostics.stacks(self.records, self.origin.files)


class CompileSection(TraceSection):
    def __init__(self, first: TorchRecord, origin: ProcessInfo, compile_id: CompileId) -> None:
        super().__init__(first, origin)
        self.id = compile_id
        self.started = False
        self.function: Frame | None = None
        self.first_op: Frame | None = None
        """The user's first line in Dynamo's graph, for an input that does not name the function."""
        self.model_class = ""
        self._caller: Frame | None = None
        """The user's innermost line in the stack that triggered the compile."""
        self.failure_kind = ""
        self.warned_of_limit = False
        """torch's warning does not say whether the job ran on."""
        self._broke = False

    @property
    def is_recompile(self) -> bool:
        return bool(self.id.number)

    @property
    def hit_limit(self) -> bool:
        return self.warned_of_limit or self.failure_kind in (names.OVER_LIMIT, names.FATAL_LIMIT)

    @property
    def ran_eagerly(self) -> bool:
        """Say whether Dynamo gave the function up and the job ran on. torch logs that as a failure.

        Under `fullgraph=True` the job stops, and no graph break is logged.
        """
        is_soft_break = self._broke and self.failure_kind == names.UNSUPPORTED
        return is_soft_break or self.failure_kind == names.OVER_LIMIT

    @property
    def failed(self) -> bool:
        return (self._logged_error or bool(self.failure_kind)) and not self.ran_eagerly

    @property
    def name(self) -> str:
        autograd, *numbers = self.id
        parts = [str(number) for number in numbers if number is not None]
        return "/".join(parts if autograd is None else [f"!{autograd}", *parts])

    def add(self, record: TorchRecord) -> None:
        super().add(record)
        self.started |= record.name == names.START
        self._broke |= record.name == names.GRAPH_BREAK

    def describe(
        self,
        function: str,
        file: str | int | None,
        line: int | None,
        failure: str,
        callers: Sequence[Sequence[int | None]] = (),
    ) -> None:
        """Note which function was compiled, and how the compile failed.

        These come from the metrics. Until those arrive they come from the stack, which in old logs ends short
        of the function.
        """
        self.failure_kind = failure or self.failure_kind
        frame = Frame(file if isinstance(file, str) else self.origin.files.get(file, ""), line, function)
        if function and (isinstance(file, str) or not frame.is_library):
            self.function = frame
        frames = (Frame(self.origin.files.get(number, ""), at) for number, at in callers)
        self._caller = self._caller or next((frame for frame in frames if not frame.is_library), None)

    def _function_label(self, function: Frame) -> str:
        """Name the function and its place. Inside a library, name the model and the user's call instead."""
        is_wrapper = _WRAPPER.fullmatch(function.function) is not None
        if function.is_library and self._caller and (self.model_class or is_wrapper):
            name = function.function
            if self.model_class:
                name = self.model_class if is_wrapper else f"{self.model_class}.{name}"
            return f"{name} from {self._caller.file_and_line}"
        if function.line is None:
            return f"{function.function} {os.path.basename(function.file)}"
        return f"{function.function} {function.file_and_line}"

    def node(self) -> Node:
        autograd, frame, number = self.id
        function = self.function
        label = self.name
        identity: tuple[Hashable, ...] = ()
        if function:
            file = os.path.basename(function.file)
            label += f" {self._function_label(function)}"
            # One more compiled frame shifts the numbers of all later frames.
            identity = ((function.function, self.id), (function.function, file, number))
        elif self.first_op:
            file = os.path.basename(self.first_op.file)
            label += f" from {file}:{self.first_op.line}"
            # That line may be in a callee, so it must not match another compile's own function.
            place = ("first op", self.first_op.function, file)
            identity = ((place, self.id), (place, autograd, number))
        node = super().node()
        return node._replace(
            name=self.name,
            slug=self.name.replace("!", "autograd"),  # A shell would expand the `!`.
            label=label,
            what="torch.compile",
            order=0,
            note=notes.CACHE_HIT if self.cached else "",
            family=f"frame {autograd} {frame} of {self.origin.path} {self.origin.pid}",
            identity=identity,
            details=self._details,
            highlights=("why it failed", "why it recompiled", "graph breaks"),
        )

    def _marks(self) -> dict[str, bool]:
        return super()._marks() | {
            "recompile": self.is_recompile,
            "graph break": self._broke,
            "recompile limit": self.hit_limit,
            "ran eagerly": self.ran_eagerly,
        }

    def _details(self) -> Mapping[str, object]:
        return {
            "compile": self.name,
            **diagnostics.details(self.function, self.records, self.ran_eagerly),
            "log": self.origin.path,
        }
