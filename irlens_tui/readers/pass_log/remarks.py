"""Finds the remarks that a pass printed, such as why a loop was not vectorised."""

import re

from irlens_tui.model.node import Remark
from irlens_tui.model.stack import Frame
from irlens_tui.readers.base import decode
from irlens_tui.readers.pass_log.dump import Dump

_PLACE = r"(.+?):(\d{1,9}):\d+: "
_REMARK = re.compile(rf"^(?:{_PLACE}remark: |remark: {_PLACE})(.*)", re.MULTILINE)
"""clang and MLIR write `v.c:2:24: remark: …`, and opt writes `remark: v.c:2:24: …`."""
_PASS_TAG = re.compile(r"\[-Rpass[\w-]*=([\w-]+)\]$")
"""`[-Rpass-missed=loop-vectorize]`"""
_OF_ANOTHER_PASS = " (it may be from a pass that the log does not list)"


def remarks_in(printed_after: Dump, pass_name: str) -> list[Remark]:
    """Read the remarks between a dump's header and the next one. The next pass to end printed them."""
    data = printed_after.source.read(printed_after.body, printed_after.end)
    if b"remark: " not in data:
        return []
    remarks = []
    for match in _REMARK.finditer(decode(data)):
        message = match[5].rstrip()
        tag = _PASS_TAG.search(message)
        if tag and not all(word in pass_name.lower() for word in tag[1].split("-")):
            message += _OF_ANOTHER_PASS
        remarks.append(Remark(Frame(match[1] or match[3], int(match[2] or match[4])), message))
    return remarks
