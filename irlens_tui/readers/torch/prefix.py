"""What precedes a record's JSON in a TORCH_TRACE log."""

PREFIX = rb"[VIWEC]\d{4} [\d:.]{8,18} +\d{1,20} [^\]\n]{1,999}\] "
"""Level, date, time, process and the line that logged it: `V0131 12:00:01.123000 4711 torch/x.py:12] `."""

_LARGEST_PID = 1 << 22


def process_id(number: bytes) -> int | None:
    """Old versions of torch log the thread's address in its place, and one compile can span threads."""
    return int(number) if int(number) <= _LARGEST_PID else None
