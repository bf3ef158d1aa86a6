"""What torch writes at the start of each line that it logs."""

_GLOG = rb"[VIWEC]\d{4} [\d:.]{8,18} +\d{1,20} [^\]\n]{1,999}\]"

PREFIX = _GLOG + b" "
"""Level, date, time, process and the line that logged it: `V0131 12:00:01.123000 4711 torch/x.py:12] `."""

ARTIFACT = (
    rb"\] \[__(graph_code|compiled_autograd|pre_grad_graphs|aot_joint_graph|aot_graphs|post_grad_graphs"
    rb"|ir_pre_fusion|ir_post_fusion|output_code|recompiles|recompiles_verbose|graph_breaks|guards|fusion)\]"
)
"""The words of TORCH_LOGS whose messages are read."""

ARTIFACT_PREFIX = rb"(?:\[rank\d{1,9}\]:)?" + _GLOG + rb"(?: \[[!\d/_]{1,40}\])? \[__\w{1,40}\]"
"""Under TORCH_LOGS: `[rank1]:V0131 12:00:01.123000 4711 torch/x.py:12] [0/1] [__aot_graphs]`."""

COMPILE_PREFIX = rb"(?:\[rank\d{1,9}\]:)?" + _GLOG + rb" \[[!\d/_]{1,40}\]"
"""Of a warning from inside a compile: `W0131 12:00:01.123000 4711 torch/x.py:12] [0/8]`."""

_LARGEST_PID = 1 << 22


def process_id(number: int) -> int | None:
    """Return the number if it can be a process id.

    Old versions of torch log the thread's address in its place, and one compile can span threads.
    """
    return number if number <= _LARGEST_PID else None
