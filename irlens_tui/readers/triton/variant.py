"""One compiled variant of a kernel in a trace, and what can be loaded about it."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from irlens_tui.model.node import SLOW_CHILDREN, VARIANT, WINNER, Item, Node
from irlens_tui.model.problem import TraceError
from irlens_tui.model.records import Kernel
from irlens_tui.model.stack import Stack
from irlens_tui.model.text import LazyText, Text, split_lines
from irlens_tui.readers.json_text import integer, mapping, pretty, stack_frames, string
from irlens_tui.readers.triton.events import EventPlace
from irlens_tui.readers.triton.registers import from_cubin
from irlens_tui.readers.triton.stages import METADATA, PYTHON, STAGE_DIALECTS, stage_nodes
from irlens_tui.storage.source import Source

Traits = tuple[tuple[str, str], ...]
SideFiles = dict[str, dict[str, Source]]
"""By a kernel's hash, the files that `record` kept of it: its `passes` and its `cubin`."""

_PLACEHOLDER = re.compile(r"<(?:file too large|error reading|nvdisasm failed|error dumping)[^\0]{0,2000}>\s*")
_NO_IR = "No IR was recorded: the kernel was compiled before tracing began, or in another process."
_FAILED = "This compile failed. Its details have the error."
_NEVER_FINISHED = "This compile never finished: the compiler crashed, or the job was killed in it."
_NO_HASH = "These launches name no compiled variant: the kernel was compiled before tracing began."


@lru_cache(maxsize=2)
def _compilation(place: EventPlace) -> Mapping[str, Any]:
    """Read a compilation's record. It is cached, since every stage of a kernel reads the same one."""
    event = dict(place.event())
    event["payload"] = {
        key: value for key, value in mapping(event.get("payload")).items() if key != "source_mappings"
    }
    return event


@dataclass(slots=True, eq=False)
class Variant:
    key: Hashable
    parent: Hashable
    name: str
    hash: str | None
    side_files: SideFiles
    compilation: EventPlace | None = None
    has_ir: bool = False
    traits: Traits = ()
    won: bool = False
    failed: bool = False

    def _side_file(self, kind: str) -> Source | None:
        return self.side_files.get(self.hash or "", {}).get(kind)

    def figures_from_cubin(self) -> Iterator[Item]:
        cubin = self._side_file("cubin")
        if cubin is None or not self.has_ir:
            return
        try:
            yield Kernel(
                self.key, self.name, **from_cubin(cubin.read_all(), self.name, self.files().get("ptx", ""))
            )
        except TraceError as error:
            yield cubin.problem(str(error), damage=False)

    def node(self) -> Node:
        if self.hash is None:
            return Node(self.key, self.parent, "no hash", slug="no-hash", note=_NO_HASH)
        marks = [WINNER] if self.won else []
        note = ""
        has_passes = self._side_file("passes") is not None
        failed = self.failed or (has_passes and not self.has_ir)
        if failed:
            marks.append("failed")
            note = _FAILED if self.failed else _NEVER_FINISHED
        elif not self.has_ir:
            marks.append("no IR")
            note = _NO_IR
        return Node(
            self.key,
            self.parent,
            self.name,
            "kernel",
            slug=self.hash[:8],
            label=self.hash[:8],
            marks=tuple(marks),
            note=note,
            has_failure=failed,
            family=VARIANT,
            traits=self._traits,
            identity=(self.hash, (self.name, self.traits)),
            details=self._details if self.compilation else None,
            stacks=self._stacks if self.has_ir else None,
            children=self._stages if self.has_ir or has_passes else None,
            replay=self._replay if self.has_ir and not has_passes else None,
        )

    def _replay(self, python: str) -> Iterator[Item]:
        from irlens_tui.readers.triton.replay import Recording, replay

        stages = {stage: text for stage, text in self.files().items() if not _PLACEHOLDER.fullmatch(text)}
        if "ttir" not in stages:
            raise TraceError(f"{self.name}: no ttir was recorded, so it cannot be replayed")
        texts = (stages.get(stage, "") for stage in ("ttir", "ptx", "ttgir"))
        return replay(Recording(self.key, self.name, self.metadata(), *texts), python)

    def _traits(self) -> Mapping[str, str]:
        return dict(self.traits)

    def payload(self) -> Mapping[str, Any]:
        assert self.compilation is not None
        payload = mapping(_compilation(self.compilation)["payload"])
        if mapping(payload.get("metadata")).get("hash") != self.hash:
            raise TraceError(
                f"{self.compilation.source.path}: the file changed after it was indexed; open it again"
            )
        return payload

    def files(self) -> dict[str, str]:
        listed = mapping(self.payload().get("file_content"))
        return {name.rpartition(".")[2]: string(text) for name, text in listed.items()}

    def _stages(self) -> Iterator[Item]:
        texts: dict[str, LazyText | str] = {}
        if mapping(self.payload().get("python_source")).get("code"):
            texts[PYTHON] = self._python
        for stage, content in self.files().items():
            name = METADATA if stage == "json" else stage
            if _PLACEHOLDER.fullmatch(content):
                texts[name] = f"The trace has only this in the stage's place: {content.strip()}"
            else:
                texts[name] = partial(self._stage, stage)
        stages = list(stage_nodes(self.key, texts))
        yield from stages
        if log := self._side_file("passes"):
            from irlens_tui.readers.triton.recorded import with_passes

            yield SLOW_CHILDREN
            yield from with_passes(self.key, self.name, log, stages)

    def _python(self) -> Text:
        source = mapping(self.payload().get("python_source"))
        first = integer(source.get("start_line")) or 1
        return Text(
            string(source.get("code")), "python", path=string(source.get("file_path")), first_line=first
        )

    def _stage(self, stage: str) -> Text:
        if stage == "json":
            return pretty(self.metadata())
        return Text(self.files()[stage], STAGE_DIALECTS.get(stage, "text"), source_lines=self.source_lines())

    def source_lines(self) -> dict[tuple[str, int], str]:
        python = self._python()
        return {
            (python.path, at): line for at, line in enumerate(split_lines(python.content), python.first_line)
        }

    def metadata(self) -> Mapping[str, Any]:
        assert self.compilation is not None
        return mapping(mapping(self.compilation.event(exactly=True).get("payload")).get("metadata"))

    def _details(self) -> Mapping[str, object]:
        assert self.compilation is not None
        event = _compilation(self.compilation)
        payload = self.payload()
        beside = {
            key: value for key, value in {**event, **payload}.items() if key in ("pid", "times", "pt_info")
        }
        return {
            "name": self.name,
            "config": self._traits(),
            **self.metadata(),
            **beside,
            "file": self.compilation.source.path,
        }

    def _stacks(self) -> Sequence[Stack]:
        assert self.compilation is not None
        return [Stack("Compiled from", stack_frames(_compilation(self.compilation).get("stack")))]
