"""Whether HLO without a closed ENTRY computation is whole, cut at a line end, or damaged."""

import re
from collections.abc import Sequence

from irlens_tui.dialects.hlo.instructions import HEADER, INSTRUCTION, TABLE
from irlens_tui.ir.dialect import STRING
from irlens_tui.ir.parsed import Parsed, Statement

_ENTRY_SIGNATURE = re.compile(r"entry_computation_layout=\{([^>]*->.*?)\}(?:, \w+=|\s*$)")
"""`entry_computation_layout={(f32[4]{0})->f32[]}`"""
_LAYOUT = re.compile(r"\{[^{}]*\}|/\*index=\d+\*/")


def judge_ending(parsed: Parsed, is_open: bool) -> None:
    """Sets its `ending`, or marks its entry. `is_open` says that its last computation is not closed."""
    if not any(statement.op for statement in parsed.statements) or _ends_in_mid_line(parsed.statements):
        parsed.ending = "damaged"
    elif is_open or not _ends_in_unmarked_entry(parsed):
        parsed.ending = "partial"
    else:
        parsed.units[-1] = parsed.units[-1]._replace(is_entry=True)
        parsed.statements[parsed.units[-1].start].key = "ENTRY % {"


def _ends_in_unmarked_entry(parsed: Parsed) -> bool:
    """Without `ENTRY`, XLA takes the last computation. If the header promises another one, it is cut."""
    if not parsed.units:
        return False
    promised = _ENTRY_SIGNATURE.search(next(s.text for s in parsed.statements if s.key is not None))
    if promised is None:
        return True
    last = parsed.units[-1]
    instructions = [m for s in parsed.statements[last.start : last.end] if (m := INSTRUCTION.match(s.text))]
    if not instructions:
        return False
    root = next((match for match in instructions if match["root"]), instructions[-1])
    parameters = [match for match in instructions if match["op"] == "parameter"]
    parameters.sort(key=lambda match: (match["operands"] or "").zfill(9))
    signature = f"({', '.join(match['shape'] for match in parameters)})->{root['shape']}"
    return _LAYOUT.sub("", signature) == _LAYOUT.sub("", promised[1])


def _ends_in_mid_line(statements: Sequence[Statement]) -> bool:
    """As far as the text itself shows it. A file's missing final newline is judged by its reader."""
    final = next((s for s in reversed(statements) if s.text.strip()), Statement(0, ""))
    last = final.text
    if HEADER.match(last) or last.startswith("}"):
        return False
    bare = re.sub(STRING, "", last)
    if final.key is None and not TABLE.match(last) and last.strip():  # a comment, or part of an instruction
        return '"' in bare
    unbalanced = '"' in bare or any(bare.count(a) != bare.count(b) for a, b in ("()", "[]", "{}"))
    return unbalanced or not (INSTRUCTION.match(last) or TABLE.match(last) or last.startswith("HloModule"))
