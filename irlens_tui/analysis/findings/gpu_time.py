"""The rules about a profile: what takes a GPU's time if compute does not, and which rank is waited for."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.finding import Finder, Finding
from irlens_tui.analysis.gpu_time import TimedGpu, percent, straggler_among, timed_gpus
from irlens_tui.model.gpu_time import GpuTime
from irlens_tui.model.wording import duration, size
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_ENOUGH_COMPUTE = 0.5


def _examine(workspace: Workspace, subject: Entry) -> Iterator[Finding]:
    for gpus in timed_gpus(workspace.facts):
        for gpu in gpus:
            whole = gpu.time.whole
            if whole.compute_us < _ENOUGH_COMPUTE * whole.wall_us:
                rule, explanation = _largest_part(gpu)
                compute = percent(whole.compute_us, whole.wall_us)
                message = f"{explanation} Compute takes {compute}, so faster kernels would gain little."
                yield Finding(None, gpu.full_name, rule, message)
        if straggler := straggler_among(gpus):
            message = f"{straggler.sentence} Compare its compute and its gaps with theirs in the steps table."
            yield Finding(None, straggler.gpu.full_name, "straggler", message, estimated=True)


def _largest_part(gpu: TimedGpu) -> tuple[str, str]:
    """Return the rule and the explanation for the largest of the parts other than compute."""
    whole = gpu.time.whole
    largest = max(whole.idle_us, whole.copy_us, whole.communication_us)
    share = f"{percent(largest, whole.wall_us)} of the time of {gpu.name} ({duration(largest)})"
    if largest == whole.idle_us:
        return "gpu-idle", f"Nothing runs for {share}. {_about_gaps(gpu.time)}"
    if largest == whole.copy_us:
        return "copy-bound", f"Copies take {share}, with no kernel beside them. {_about_copies(gpu.time)}"
    return "communication-bound", (
        f"Communication takes {share}, with no compute beside it. That includes waiting for other ranks, "
        "so look at theirs too. If none is slower, overlap it with compute or send less."
    )


def _about_gaps(time: GpuTime) -> str:
    idle = time.whole.idle_us
    longest = duration(time.whole.longest_gap_us)
    see_host = "The steps table says what the host was doing."
    if 2 * time.whole.longest_gap_us >= idle:
        return (
            f"Most of that is one gap of {longest}, such as a warm-up or a wait for data leaves. {see_host}"
        )
    if 2 * sum(gap.duration_us for gap in time.longest_gaps) >= idle:
        return f"Most of that is a few long gaps of up to {longest}. {see_host}"
    return (
        f"That is many short gaps, {time.gap_count:,} of {duration(idle / time.gap_count)} on average, "
        "as when the host cannot keep up. Try fewer and larger kernels, or CUDA graphs."
    )


def _about_copies(time: GpuTime) -> str:
    most = time.copies[0]
    moved = "" if most.bytes is None else f" for {size(most.bytes)}"
    sentence = f"The most is {most.direction}: {duration(most.total_us)}{moved}."
    if "host" not in most.direction:
        return sentence
    remedy = "use pinned memory and " if most.direction.endswith("pageable") else ""
    return f"{sentence} Keep the data on the GPU, or {remedy}copy on another stream while kernels run."


FINDER = Finder(lambda facts: facts.has(GpuTime), _examine)
