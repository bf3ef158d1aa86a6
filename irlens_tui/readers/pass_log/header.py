"""Parses the line above a dump: which pass it is of, and whether it was printed before or after."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

When = Literal["before", "after", "failed", "internal", "start"]
"""`internal` is a stage inside one pass, and `start` the input of the first."""

INVALIDATED = "invalidated"
"""The remark on a pass that deleted the loop or function that it ran on."""
NO_CHANGE = "omitted because no change"
MARKER = b" IR Dump "
LONGEST_HEADER = 8192

_INTERNAL = re.compile(r"// -----// \w+ internal IR Dump \w+: (\w+)")
"""`// -----// SoftwarePipeliner internal IR Dump After: LowerLoops`"""
_MLIR = re.compile(r"// (?:-----//|\*\*\*) IR Dump (Before|After) (.+) (?://----- //|\*\*\*)")
"""`// -----// IR Dump After CSE (cse) //----- //`"""
# The code generator says what it ran on if it prints more:  *** IR Dump After X (x) *** (function: f)
_LLVM = re.compile(
    r"(?:[;#] )?\*\*\* IR Dump (Before|After|At Start) ?(.*?) ?\*\*\*:?(?: \((?:function: (.*)|loop: .*)\))?"
)
_LLVM_INVALIDATED = re.compile(r"\*\*\* IR Pass (.+) invalidated \*\*\*")
"""`*** IR Pass LoopDeletionPass invalidated ***`"""
_RUNS_OTHERS = re.compile(r"PassManager|PassAdaptor|RepeatedPass|WrapperPass")
_SCOPE = re.compile(r" \('([\w.]+)' operation(?:: @(.*))?\)$")
"""` ('func.func' operation: @f)`"""
_FLAG = re.compile(r": ([\w\-]+)| \(([\w\-]+)\)")
"""`CSEPass: cse` or `CSE (cse)`"""
_LLVM_REMARK = re.compile(r" (?:\(invalidated\)|omitted because no change|filtered out|ignored)$")


class Header(NamedTuple):
    language: Literal["mlir", "llvm"]
    when: When
    name: str
    """For MLIR the flag, where there is one."""
    title: str
    """The name of the pass's class, or LLVM's description of it."""
    target: str = ""
    """The function that the pass ran on, if the header says."""
    remark: str = ""
    """Why no IR follows."""
    generates_code: bool = False
    """It is a pass of LLVM's code generator, which is a run of its own after the optimiser."""
    is_notice: bool = False
    """The line only says that the pass ran, and is no dump's header."""


@lru_cache(maxsize=1024)
def parse_header(line: bytes) -> Header | None:
    text = line.decode(errors="replace").strip()
    if match := _INTERNAL.match(text):
        return Header("mlir", "internal", match[1], match[1])
    if match := _MLIR.fullmatch(text):
        return _mlir_header("before" if match[1] == "Before" else "after", match[2])
    if match := _LLVM.fullmatch(text):
        moments: dict[str, When] = {"Before": "before", "After": "after"}
        return _llvm_header(moments.get(match[1], "start"), match[2], match[3] or "")
    if (match := _LLVM_INVALIDATED.fullmatch(text)) and not _RUNS_OTHERS.search(class_name(match[1])):
        return Header("llvm", "after", match[1], match[1], remark=INVALIDATED, is_notice=True)
    return None


def class_name(title: str) -> str:
    """Strip the namespaces and template arguments from a pass's title."""
    return title.partition("<")[0].rpartition("::")[2]


def _mlir_header(when: When, text: str) -> Header:
    scope = _SCOPE.search(text)
    target = ""
    if scope:
        text = text[: scope.start()]
        if not scope[1].endswith("module"):
            target = scope[2] or scope[1]
    flag = _FLAG.search(text)
    title = text[: flag.start()] if flag else text
    if title.endswith(" Failed"):
        when = "failed"
        title = title.removesuffix(" Failed")
    name = (flag[1] or flag[2]) if flag else title
    # MLIR prints "unknown" for a pass that has no flag.
    return Header("mlir", when, class_name(title) if name == "unknown" else name, title, target)


def _llvm_header(when: When, text: str, function: str) -> Header:
    remark = _LLVM_REMARK.search(text)
    why_no_ir = ""
    if remark:
        text = text[: remark.start()]
        why_no_ir = remark[0].strip(" ()")
    # The code generator's titles end in a flag, and may hold "on" as a plain word.
    title = text
    unit = ""
    if not re.search(r"(?<! on) \([\w\-]+\)$", text):
        title, _, unit = text.partition(" on ")
    # The unit is `f`, `(f)` for a call graph's node, or `loop %body in function f`.
    target = function or unit.rpartition(" in function ")[2].removeprefix("(").removesuffix(")")
    if not re.fullmatch(r"[\w$.\-]+", target):
        target = ""
    return Header("llvm", when, title, title, target, why_no_ir, generates_code=bool(title) and not unit)
