"""Reads SASS and AMDGCN by data flow, so that another choice of registers is no change.

Each write of a register is a value, and each read uses the writes that can reach it. What this module does
not know about an instruction cannot hide an edit, because a register keeps its number in the key wherever
its meaning is not known: in a write that nothing is seen to read, and in a read of what the text never wrote.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from irlens_tui.ir.graph import Graph, Op, Role
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.scanning import split_outside_brackets
from irlens_tui.model.cancel import checkpoint

_SCHEDULING = re.compile(r"^[\w-]{2}(?::[\w-]){4}\s+")
"""`--:-:-:Y:4 `: the stalls and scoreboards before an instruction of SASS."""
_JUMP_ADDRESS = re.compile(r"0x[0-9a-f]{1,8}(?= ?;)")
_NUMBER = re.compile(r"\d+")
_AT_START = -1
"""Stands for the write that came before the text: an argument, or nothing at all."""

_SASS_PREDICATE = re.compile(r"U?P(?:\d|T)")
_SASS_WRITES_NOTHING = re.compile(
    r"ST|RED(?!UX)|LDGSTS|BRA|BRX|BSYNC|BREAK|BAR|CALL|RET|EXIT|WARPSYNC|NANOSLEEP|UTMA|UBLK|UTC|R2P|ARRIVES"
)
_SASS_WRITES_TWO_PREDICATES = re.compile(r"U?(?:[A-Z]+SETP|HSETP2|PLOP3)")
_SASS_MMA_WIDTHS = {
    "HMMA.16816.F32": (4, 4, 2, 4),
    "HMMA.16816.F16": (2, 4, 2, 2),
    "HMMA.1688.F32.TF32": (4, 4, 2, 4),
    "HMMA.1688.F32": (4, 2, 1, 4),
    "IMMA.16832": (4, 4, 2, 4),
    "QMMA.16832.F32": (4, 4, 2, 4),
}
"""How many registers the result, the two factors and the addend each take."""
_SASS_WARP_GROUP_MMA = re.compile(r"[A-Z]GMMA\.64x(\d{1,3})x\d+\.(F16)?")
_SASS_ACCESS_WIDTH = re.compile(r"U?(?:LD|ST|ATOM|RED)\S*?\.(?:(64|128)|M\w*88\.([24]))\b")
_AMD_WRITES_NOTHING = re.compile(
    r"\w+_store|ds_write|ds_add_[uf]|s_(?:bit)?cmp|s_setpc|s_setreg|s_cbranch|buffer_atomic|\w+_lds_"
)
_AMD_WRITES_TWO = re.compile(r"v_\w+_co_|v_div_scale|v_mad_[iu]64|v_swap|v_permlane\d+_swap")
_AMD_KEEPS_PART = re.compile(
    r"\w*(?:_f?mac_|_dpp|_sdwa|_d16|_writelane|_cmov|_addk|_mulk|_bitset|_swap"
    r"|_[fb]p?8_f32|mix(?:lo|hi)_|dot\dc|smfmac)"
)
"""These read their destination too, or leave a part of it as it was."""
_AMD_MASKS_LANES = re.compile(r"s_\w+_saveexec|v_cmpx")
_AMD_RESTORES_LANES = re.compile(r"s_or_b\d\d exec")


class _Mention(NamedTuple):
    """A register as it is written, which may stand for several in a row."""

    start: int
    end: int
    registers: tuple[str, ...]
    is_written: bool


class _Instruction(NamedTuple):
    op: Op
    mentions: list[_Mention]
    keeps_old_value: bool
    """It writes only under a condition or in part, so its result depends on the write before."""

    @property
    def written(self) -> list[str]:
        return [register for mention in self.mentions if mention.is_written for register in mention.registers]


_Writes = dict[str, frozenset[int]]
"""For each register, the statements whose write of it can reach some point."""


def by_data_flow(graph: Graph, register: re.Pattern[str], with_scheduling: bool) -> Parsed:
    """Return the statements of a graph again, with their registers turned into values."""
    if graph.dialect.name == "sass":
        instructions = [_read_sass(op, register) for op in graph.ops]
    else:
        instructions = list(_read_amdgcn(graph.ops, register))
    reaching = _reaching_writes(instructions)
    parsed = graph.parsed
    statements = [replace(statement) for statement in parsed.statements]
    targets = {jump: jump.successors[0] for jump in graph.ops if _jumps_to_address(jump)}
    for instruction in instructions:
        statements[instruction.op.index].defs = instruction.written
    for target in set(targets.values()):
        statements[target.index].defs = [*statements[target.index].defs, "address"]
    owner = _number_values(statements, parsed)
    read = {(write, name) for writes in reaching.values() for name in writes for write in writes[name]}
    for instruction in instructions:
        _bind(instruction, reaching[instruction.op], read, statements)
        statement = statements[instruction.op.index]
        if target_op := targets.get(instruction.op):
            statement.key = _JUMP_ADDRESS.sub("%", statement.key or "")
            statement.uses = [*statement.uses, "address"]
            statement.operands = [*statement.operands, statements[target_op.index].values[-1]]
        if not with_scheduling:
            statement.key = _SCHEDULING.sub("", statement.key or "")
    return Parsed(statements, owner=owner, ending=parsed.ending)


def _jumps_to_address(op: Op) -> bool:
    return op.name.startswith("BRA") and bool(_JUMP_ADDRESS.search(op.code)) and _lands_in_text(op)


def _lands_in_text(jump: Op) -> bool:
    """Say whether its target is among its successors. One that is past the end leaves only the next."""
    is_conditional = "@" in jump.code or "," in jump.code or jump.name.startswith(("BRA.DIV", "BRA.CONV"))
    return len(jump.successors) == 1 + is_conditional


def _number_values(statements: Sequence[Statement], before: Parsed) -> list[int]:
    """Number all the definitions anew, and point the uses of labels at their new numbers."""
    owner: list[int] = []
    for index, statement in enumerate(statements):
        statement.first_value = len(owner)
        owner += [index] * len(statement.defs)
    for statement in statements:
        statement.operands = [statements[before.owner[label]].first_value for label in statement.operands]
    return owner


def _bind(
    instruction: _Instruction, reaching: _Writes, read: set[tuple[int, str]], statements: Sequence[Statement]
) -> None:
    """Blank an instruction's registers in its key, and add the writes that they stand for to its operands."""
    index = instruction.op.index
    statement = statements[index]
    uses = list(statement.uses)
    operands = list(statement.operands)
    code = instruction.op.code
    pieces = []
    end = 0
    for mention in instruction.mentions:
        is_known = True
        counts = []
        for register in mention.registers:
            writes = reaching.get(register, frozenset())
            if mention.is_written:
                is_known &= (index, register) in read
                if not instruction.keeps_old_value:
                    continue
            elif _AT_START in writes:
                is_known = False
            sources = sorted(writes - {_AT_START})
            counts.append(len(sources))
            uses += [register] * len(sources)
            operands += [
                statements[write].first_value + statements[write].defs.index(register) for write in sources
            ]
        written = code[mention.start : mention.end]
        blanked = f"{_NUMBER.sub('', written)}{len(mention.registers)}{counts}"
        pieces += [code[end : mention.start], blanked if is_known else written]
        end = mention.end
    key = "".join([*pieces, code[end:]]).replace(".reuse", "")
    if labels := instruction.op.graph.dialect.names:
        key = labels.sub(lambda label: "%" if label[1] in statement.uses else label[0], key)
    statement.key = key
    statement.uses = uses
    statement.operands = operands


def _reaching_writes(instructions: Sequence[_Instruction]) -> dict[Op, _Writes]:
    """Find, for each register that an instruction reads, the writes that can reach it."""
    blocks = _basic_blocks(instructions)
    block_at = {block[0].op: number for number, block in enumerate(blocks)}
    successors = [[block_at[op] for op in block[-1].op.successors] for block in blocks]
    last_writes = [
        {register: frozenset([each.op.index]) for each in block for register in each.written}
        for block in blocks
    ]
    registers = {
        register for each in instructions for mention in each.mentions for register in mention.registers
    }
    nothing_written = dict.fromkeys(registers, frozenset([_AT_START]))
    jumped_to = {
        successor for number, later in enumerate(successors) for successor in later if successor > number
    }
    on_entry: list[_Writes] = [
        {} if number in jumped_to else nothing_written for number in range(len(blocks))
    ]
    waiting = set(range(len(blocks)))
    while waiting:
        checkpoint()
        number = min(waiting)
        waiting.remove(number)
        on_exit = on_entry[number] | last_writes[number]
        for successor in successors[number]:
            known = on_entry[successor]
            grown = {
                register: writes | known.get(register, writes)
                for register, writes in on_exit.items()
                if not writes <= known.get(register, frozenset())
            }
            if grown:
                on_entry[successor] = known | grown
                waiting.add(successor)
    reaching = {}
    for block, entering in zip(blocks, on_entry, strict=True):
        current = nothing_written | entering
        for each in block:
            reads = (mention for mention in each.mentions if each.keeps_old_value or not mention.is_written)
            reaching[each.op] = {register: current[register] for read in reads for register in read.registers}
            current.update(dict.fromkeys(each.written, frozenset([each.op.index])))
    return reaching


def _basic_blocks(instructions: Sequence[_Instruction]) -> list[list[_Instruction]]:
    predecessors = defaultdict(list)
    for instruction in instructions:
        for successor in instruction.op.successors:
            predecessors[successor].append(instruction.op)
    blocks: list[list[_Instruction]] = []
    for instruction in instructions:
        previous = blocks[-1][-1].op if blocks else None
        if previous and predecessors[instruction.op] == [previous] and len(previous.successors) == 1:
            blocks[-1].append(instruction)
        else:
            blocks.append([instruction])
    return blocks


def _operand_spans(op: Op) -> list[tuple[int, str]]:
    """Split what follows an instruction's name into operands, each with its place in the code."""
    spans = []
    start = op.code.index(op.name) + len(op.name)
    for operand in split_outside_brackets(op.code[start:].rstrip("; "), ","):
        start = op.code.index(operand, start)
        spans.append((start, operand))
        start += len(operand)
    return spans


def _in_a_row(first: str, count: int) -> tuple[str, ...]:
    """Name `count` registers from one on: `R4` and 2 give `R4` and `R5`."""
    kind = first.rstrip("0123456789")
    number = int(first[len(kind) :])
    return tuple(f"{kind}{number + offset}" for offset in range(count))


def _read_sass(op: Op, register: re.Pattern[str]) -> _Instruction:
    guard = op.code[: op.code.index(op.name)]
    mentions = [_Mention(*match.span(), (match[0],), False) for match in register.finditer(guard)]
    operands = _operand_spans(op)
    written = _sass_results(op.name, [operand for _, operand in operands])
    data_operands = 0
    for place, (start, operand) in enumerate(operands):
        is_plain = "[" not in operand and not _SASS_PREDICATE.search(operand)
        for match in register.finditer(operand):
            if is_plain:
                width = _sass_width(op.name, data_operands)
            elif operand.startswith("gdesc"):
                width = 4
            elif operand.startswith(".64", match.end()) or operand.endswith("desc[", 0, match.start()):
                width = 2  # As in `desc[UR4][R2.64]`.
            else:
                width = 1
            registers = _in_a_row(match[0], width)
            mentions.append(_Mention(start + match.start(), start + match.end(), registers, place < written))
        data_operands += not _SASS_PREDICATE.search(operand)
    return _Instruction(op, mentions, "@" in guard)


def _sass_results(name: str, operands: Sequence[str]) -> int:
    """Count the leading operands that are written, as the 2 of `IADD3 R0, P1, R2, R3, RZ`."""
    if _SASS_WRITES_NOTHING.match(name) or not operands or "[" in operands[0]:
        return 0
    if _SASS_WRITES_TWO_PREDICATES.match(name) or (name.startswith("VOTE") and len(operands) == 3):
        return 2
    if _SASS_PREDICATE.fullmatch(operands[0]):
        return 2 if name.startswith(("SHFL", "ATOM", "LOP3", "ULOP3", "ELECT")) else 1
    count = 1
    # A predicate directly after the result is a carry. One that stands last is read.
    while count < len(operands) - 1 and _SASS_PREDICATE.fullmatch(operands[count]):
        count += 1
    return count


def _sass_width(name: str, place: int) -> int:
    """Return how many registers the operand at a place takes, where predicates are not counted."""
    if access := _SASS_ACCESS_WIDTH.match(name):
        return int(access[1]) // 32 if access[1] else int(access[2])
    if "MMA" in name:
        if group := _SASS_WARP_GROUP_MMA.match(name):
            return 4 if place == 1 else int(group[1]) // (4 if group[2] else 2)
        widths = next((widths for start, widths in _SASS_MMA_WIDTHS.items() if name.startswith(start)), ())
        return widths[place] if place < len(widths) else 1
    if ".WIDE" in name:
        return 2 if place in (0, 3) else 1
    is_double = name.startswith(("DADD", "DMUL", "DFMA", "DSETP")) or name.endswith(".64")
    return 2 if is_double or name == "CS2R" else 1


def _read_amdgcn(ops: Sequence[Op], register: re.Pattern[str]) -> Iterator[_Instruction]:
    masks = 0  # While some lanes are switched off, a write leaves their values as they were.
    for op in ops:
        written = 2 if _AMD_WRITES_TWO.match(op.name) else 1
        if _AMD_WRITES_NOTHING.match(op.name) or op.code.endswith(" lds") or op.role is Role.STORE:
            written = 0
        mentions = []
        for place, (start, operand) in enumerate(_operand_spans(op)):
            for match in register.finditer(operand):
                first, *last = map(int, _NUMBER.findall(match[0]))
                registers = _in_a_row(f"{match[0][0]}{first}", max([first, *last]) - first + 1)
                mentions.append(
                    _Mention(start + match.start(), start + match.end(), registers, place < written)
                )
        is_masked = masks > 0 and not op.name.startswith("s_")
        yield _Instruction(op, mentions, is_masked or bool(_AMD_KEEPS_PART.match(op.name)))
        if _AMD_MASKS_LANES.match(op.name):
            masks += 1
        elif _AMD_RESTORES_LANES.match(op.code):
            masks = max(0, masks - 1)
