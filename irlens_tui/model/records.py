"""Format-neutral facts for the tables. None means unknown, never 0."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from irlens_tui.model.problem import Problem
from irlens_tui.model.stack import Frame, Stack
from irlens_tui.model.text import LazyText

Dims = tuple[int, ...]


class Kernel(NamedTuple):
    """One compiled variant. A later record for the same node fills in or replaces what it knows."""

    node: Hashable
    """Key of the node that Enter goes to."""
    name: str
    hash: str | None = None
    arch: str | None = None
    """As in `sm_90` or `gfx942`."""
    num_warps: int | None = None
    warp_size: int | None = None
    num_stages: int | None = None
    shared_bytes: int | None = None
    registers: int | None = None
    spill_bytes: int | None = None
    waves_per_simd: int | None = None
    """The occupancy that AMD's compiler states."""
    cache_hit: bool | None = None
    compile_us: float | None = None
    grid: Dims | None = None
    block: Dims | None = None
    source_key: str | None = None
    """Names the generated source. A KernelRun with the same one is this kernel."""
    estimated: tuple[str, ...] | None = None
    """Names of the fields that are estimates."""
    inside: Hashable | None = None
    """If `node` is made on demand: the key of the node whose `children` make it."""
    has_stages: bool | None = None
    """Its node's children are named stages, such as `ttgir` and `ptx`, which the kernel rules can read."""
    defined_in: Hashable | None = None
    """For a generated kernel, the key of the step whose text holds it."""
    lone_stage: str | None = None
    """For a lone file, the stage that its node's own text is."""


class KernelLog(NamedTuple):
    """Kernels that take reading files to list, which is done on request."""

    owner: Hashable
    """A later log of the same owner replaces this one."""
    read: Callable[[], Iterable[Kernel]]


class LaunchCount(NamedTuple):
    """More launches of a kernel. Counts add up."""

    kernel: Hashable
    launches: int
    benchmarks: int


class Launch(NamedTuple):
    kernel: Hashable
    benchmark: bool
    fields: Mapping[str, object]
    """Dotted names, as in the trace."""
    incidental: Mapping[str, object]
    """Pointers, timestamps and the like, which are only summarised."""
    stack: tuple[Frame, ...]
    text: LazyText


class LaunchLog(NamedTuple):
    """Streams one file's launches of the given kernels, in file order."""

    read: Callable[[Collection[Hashable]], Iterator[Launch]]


class Trial(NamedTuple):
    config: str
    kernel: Hashable | None
    median_ms: float | None
    winner: bool | None
    failed: bool | None


class Tuning(NamedTuple):
    name: str
    key: str | None
    trials: tuple[Trial, ...]


class TuningLog(NamedTuple):
    """Tunings are worked out on request, when the compilations that they name are known."""

    read: Callable[[], Iterable[Tuning]]
    has_tunings: bool = False
    """True if that is known without reading them."""


class Origin(NamedTuple):
    """Where a profile's row comes from."""

    details: Mapping[str, object]
    stacks: Sequence[Stack] = ()


class Launchers(NamedTuple):
    """What launched a measured kernel, each the commonest first."""

    ops: tuple[str, ...]
    lines: tuple[Frame, ...]


class Profile(NamedTuple):
    """One file from a profiler. Its measurements name it by `path`."""

    path: str
    framework: str = ""
    job: Hashable = None
    """Equal for the files that the workers of one job wrote. None for a file that stands alone."""
    worker: Hashable = None
    """The rank or host within that job."""


@dataclass(frozen=True, slots=True)
class KernelRun:
    """The measured launches of one kernel in one launch shape."""

    name: str
    count: int
    total_us: float | None
    min_us: float | None
    max_us: float | None
    grid: Dims | None = None
    block: Dims | None = None
    registers: int | None = None
    shared_bytes: int | None = None
    arch: str | None = None
    op: str | None = None
    source_key: str | None = None
    tensor_cores: bool | None = None
    """True or unknown: a name can show their use, never rule it out."""
    counters: Mapping[str, float] | None = None
    origin: Callable[[], Origin] | None = None
    launchers: Callable[[], Launchers | None] | None = None
    """Quick. None until the scan has come that far, or if the profile is too large for it."""
    path: str = ""
    """The path of its Profile."""
    means: Mapping[str, float] | None = None
    """What Nsight Compute measured, for one launch. Some are named like a row's fields: `compute_pct`."""
    label: str = ""
    """For a kernel that ran on the CPU, what its own code calls it in a profile."""


class Compiled(NamedTuple):
    """Where an op would be in a compiler's trace of the same run."""

    container: str
    """The last part of a top-level id."""
    step: str = ""
    value: str = ""
    """The name of the instruction in that step."""


Arithmetic = Literal["8-bit matrix", "16-bit matrix", "fp32 matrix", "fp64 matrix", "vector", "unknown"]
OpGrouping = Literal["op", "shape", "line"]


class Peaks(NamedTuple):
    device: str
    gflop_per_s: float | None
    gib_per_s: float | None
    basis: str
    """Where the figures come from."""


@dataclass(frozen=True, slots=True)
class OpRun:
    """The measured runs of one HLO instruction or framework op. Costs are totals over all of them."""

    name: str
    count: int
    total_us: float
    self_us: float
    program: str | None = None
    op_name: str | None = None
    type: str | None = None
    flops: float | None = None
    bytes: float | None = None
    cost_us: float | None = None
    """The time in which those costs were spent, if not `self_us`."""
    device_us: float | None = None
    """Where the other times are the host's: the time of the GPU work that the op itself launched."""
    estimated: bool = False
    peaks: Peaks | None = None
    counters: Mapping[str, float] | None = None
    origin: Callable[[], Origin] | None = None
    arithmetic: Arithmetic | None = None
    """On a GPU, what its FLOPs are, since `peaks` has the rate of 16-bit matrices."""
    shape: str | None = None
    source: Frame | None = None
    compiled: Compiled | None = None
    shared_with: tuple[Frame, ...] = ()
    """Other lines than `source` whose work it does too. Nothing says how its time divides among them."""
    kernel: str = ""
    """For a generated kernel that a profile calls by another name, the name that its compiler gave it."""


class OpLog(NamedTuple):
    """Ops are worked out on request: that takes a profile's every event, not only its kernels."""

    read: Callable[[OpGrouping], Iterable[OpRun | Problem]]
    """Calls that differ in what they are grouped by must be runs of their own."""
    step: str = ""
    """If its ops are the instructions of a compiler's step: that step's name."""
    path: str = ""
    """The path of its Profile."""
