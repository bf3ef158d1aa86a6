"""A trace has a kernel's stages but not its passes. Compiling its ttir again, with dumps on, gives them."""

import gzip
import json
import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from irlens_tui.model.node import Item, Node, StepInput
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.records import Kernel
from irlens_tui.model.text import Text
from irlens_tui.readers.json_text import integer, mapping, string
from irlens_tui.readers.pass_log.scan import PassLogScan
from irlens_tui.readers.pass_log.steps import step_nodes
from irlens_tui.readers.triton.registers import spill_bytes
from irlens_tui.readers.triton.replay_process import NEEDED, ScriptResult, run_script
from irlens_tui.readers.triton.stages import REPLAY_ORDER
from irlens_tui.storage.raw import Raw
from irlens_tui.storage.source import ReadOptions, Source

# A trace is not trusted. Anything that names a file or reaches a command line stays out of these lists.
_NUMBERS_AND_SWITCHES = (
    *("num_warps", "num_ctas", "num_stages", "maxnreg", "ptx_version", "min_shared_mem"),
    *("enable_fp_fusion", "enable_reflect_ftz", "sanitize_overflow", "debug", "sched4reg", "clc"),
    *("launch_cooperative_grid", "launch_pdl", "waves_per_eu", "matrix_instr_nonkdim", "kpack"),
    *("allow_flush_denorm", "num_buffers_warp_spec", "num_consumer_groups"),
    *("reg_dec_producer", "reg_inc_consumer"),
)
_WORDS = ("schedule_hint", "wgp_cu_mode")
_WORD = re.compile(r"\w[\w\-]{0,63}", re.ASCII)

_REGISTERS = re.compile(r"Used (\d{1,6}) registers")
_WARPS = re.compile(r'^module attributes .*\.num-warps" = (\d{1,4}) ', re.MULTILINE)
_STACK = re.compile(r"(\d{1,9}) bytes stack frame")
_LONGEST_CAUSE = 300


@dataclass(frozen=True)
class Recording:
    """What a trace or folder has of one compiled variant."""

    key: Hashable
    name: str
    metadata: Mapping[str, Any]
    ttir: str
    ptx: str = ""
    ttgir: str = ""


class _Memory(Raw):
    def __init__(self, data: bytes) -> None:
        self._data = data

    def size(self) -> int:
        return len(self._data)

    def read(self, start: int, end: int) -> bytes:
        return self._data[start:end]


def replay(kernel: Recording, python: str) -> Iterator[Item]:
    request = {"target": _target(kernel), "options": plain_options(kernel.metadata) | _warps(kernel)}
    files = {"request.json": json.dumps(request), "kernel.ttir": kernel.ttir}
    outcome = run_script(python, files | ({"kernel.ptx": kernel.ptx} if kernel.ptx else {}))
    if "no_triton" in outcome.result:
        raise TraceError(f"{python}: cannot import Triton ({outcome.result['no_triton']}); {NEEDED}")
    if not (version := string(outcome.result.get("version"))):
        raise TraceError(f"{python}: the replay did not start ({_cause(outcome)}); {NEEDED}")
    yield from _nodes(kernel, outcome, version)
    if kernel.ptx:
        yield _measured(kernel, string(outcome.result.get("ptxas")), version)


def plain_options(metadata: Mapping[str, Any]) -> dict[str, object]:
    options: dict[str, object] = {
        name: value
        for name in _NUMBERS_AND_SWITCHES
        if isinstance(value := metadata.get(name), bool) or integer(value) is not None
    }
    return options | {name: word for name in _WORDS if _WORD.fullmatch(word := string(metadata.get(name)))}


def _warps(kernel: Recording) -> dict[str, int]:
    """Read `num_warps` from the ttgir. With warp specialisation, the metadata has the total instead."""
    return {"num_warps": int(match[1])} if (match := _WARPS.search(kernel.ttgir)) else {}


def _target(kernel: Recording) -> tuple[str, int | str, int]:
    target = mapping(kernel.metadata.get("target"))
    backend = string(target.get("backend"))
    warp_size = integer(target.get("warp_size"))
    arch = integer(target.get("arch")) or string(target.get("arch"))
    if not (warp_size and _WORD.fullmatch(backend) and _WORD.fullmatch(str(arch))):
        raise TraceError(f"{kernel.name}: its metadata names no target, so it cannot be replayed")
    return backend, arch, warp_size


def _cause(outcome: ScriptResult) -> str:
    lines = [line for line in outcome.output.split("\n") if line.strip()]
    errors = [line for line in lines if "error: " in line] or lines[-1:]
    return errors[0].strip()[:_LONGEST_CAUSE] if errors else f"exit status {outcome.status}"


def _nodes(kernel: Recording, outcome: ScriptResult, version: str) -> Iterator[Item]:
    # Diagnostics go to stderr. Put after the dumps, they are read as in a log of both.
    log = outcome.log + gzip.compress(outcome.output.encode() if outcome.status else b"")
    scan = PassLogScan(Source(f"replay of {kernel.name}", ReadOptions(), _Memory(log)))
    problems = [item for batch in scan.read() for item in batch if isinstance(item, Problem)]
    dumps = [dump for compilation in scan.compilations for dump in compilation.dumps()]
    if not dumps:
        raise TraceError(f"{kernel.name}: Triton {version} could not compile its ttir: {_cause(outcome)}")
    group = (kernel.key, "replay")
    recorded = string(kernel.metadata.get("triton_version"))
    note = f"Recompiled with Triton {version}" + (f"; it was recorded with {recorded}." if recorded else ".")
    if outcome.status:
        note += f" The compiler failed: {_cause(outcome)}"
    marks = ("failed",) if outcome.status else ()
    yield Node(group, kernel.key, "replay", order=REPLAY_ORDER, marks=marks, note=note)
    yield from step_nodes(group, dumps, kernel.name)
    ttgir = string(outcome.result.get("ttgir"))
    result = Node((group, "result"), group, "result", "artifact", label="replayed ttgir", order=len(dumps))
    result = result._replace(input=StepInput((kernel.key, "ttgir"), must_match=True))
    yield result._replace(text=lambda: Text(ttgir, "mlir")) if ttgir else result._replace(note=note)
    yield from problems


def _measured(kernel: Recording, ptxas_log: str, version: str) -> Kernel | Problem:
    registers = _REGISTERS.search(ptxas_log)
    if registers is None:
        said = " ".join(ptxas_log.split())[:_LONGEST_CAUSE] or "it printed nothing"
        return Problem(kernel.name, f"ptxas gave no register count: {said}", damage=False)
    # Its "spill stores" count a slot each time that it is written, so they would not agree with a cubin.
    frames = [int(size) for size in _STACK.findall(ptxas_log)]
    # Another Triton brings another ptxas, and the recorded flags for it are not passed on.
    exact = kernel.metadata.get("triton_version") == version and not kernel.metadata.get("ptx_options")
    return Kernel(
        kernel.key,
        kernel.name,
        registers=int(registers[1]),
        spill_bytes=spill_bytes(sum(frames), kernel.ptx) if frames else None,
        estimated=() if exact else ("registers", "spill_bytes"),
    )
