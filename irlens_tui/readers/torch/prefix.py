"""What precedes a record's JSON in a TORCH_TRACE log."""

PREFIX = rb"[VIWEC]\d{4} [\d:.]{8,18} +\d{1,20} [^\]\n]{1,999}\] "
"""Level, date, time, process and the line that logged it: `V0131 12:00:01.123000 4711 torch/x.py:12] `."""
