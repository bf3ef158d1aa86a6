"""What the instructions of PTX, SASS and AMDGCN mean: their roles, and which can run after which."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from irlens_tui.ir.graph import Op, OpReader, Role

_ROLES = {
    # mma.sync   wgmma.mma_async   tcgen05.mma   HMMA   HGMMA   UTCHMMA   v_mfma_f32_32x32x8f16
    Role.MATMUL: r"(?:w?g?mma|tcgen05)\.(?:mma|sync|sp\b)|(?:UTC)?[A-Z]G?MMA|v_(?:s?mfma|s?wmma)",
    # ld.global.v4.b32   cp.async.cg.shared.global   LDG.E.128   UTMALDG   global_load_dwordx4
    Role.LOAD: r"ldu?(?:\.\w+)*?\.global|cp\.async\S*?\.shared[\w:]*\.global|LDG(?!DEPBAR)|UTMALDG"
    r"|(?:global|buffer|flat)_load",
    # st.global.b32   cp.async.bulk.tensor.2d.global.shared::cta   STG.E   UTMASTG   buffer_store_dword
    Role.STORE: r"st(?:\.\w+)*?\.global|cp\.async\S*?\.global\.shared|STG|UTMASTG"
    r"|(?:global|buffer|flat)_store",
    Role.SHARED_STORE: r"st\.shared|stmatrix|STS|ds_write|ds_store",
    Role.SPILL: r"(?:STL|LDL)\b|scratch_(?:load|store)",
    Role.BARRIER: r"bar(?:rier)?\.(?:sync|red)|BAR\.(?:SYNC|RED)|s_barrier(?:$|_wait)",
    # bra.uni   BRA   s_branch   s_cbranch_execz   brx.idx
    Role.JUMP: r"(?:bra|BRA|s_branch)(?:\.|$)|s_cbranch_|brx|BRX",
    Role.CALL: r"CALL|call(?:\.|$)",
    Role.OUTPUT: r"(?:ret|exit|EXIT|RET|s_endpgm|s_setpc_b64)(?:\.|$)",
}
_WARP_GROUP_MMA = re.compile(r"[A-Z]GMMA")
_CONDITIONAL = re.compile(r"s_cbranch_|BRA\.(?:DIV|CONV)")
_INDIRECT = re.compile(r"brx|BRX")
_PLAIN_ACCESS = re.compile(r"(?:ld|st)(?:\.\w+)*?\.global|(?:global|buffer)_(?:load|store)")
"""`ld.volatile.global.b32` or `buffer_load_ushort`, but no asynchronous copy."""
_NUMBERED_WIDTH = re.compile(r"(?:\.v(\d))?[._][bsufi](\d{1,3})$")
"""The end of `ld.global.v4.b32` or `global_load_b128`."""
_NAMED_WIDTH = re.compile(r"(byte|short|dword)(?:x(\d))?")
"""As in `buffer_load_dwordx4` or `global_store_short_d16_hi`."""
_NAMED_BITS = {"byte": 8, "short": 16, "dword": 32}
_FUNCTION = re.compile(r"(?:\.\w+ )*\.(?:entry|func)\b|Function ?:|\.text\.|\.type .*@function$")
"""`.visible .entry add(`, `Function:add`, `.text.add:` or `.type add,@function`."""
_LABEL = re.compile(r"[{ ]*([\w$.]+):")
_PREDICATE = re.compile(r"@!?[%\w]+\s")
_WORD = re.compile(r"[\w$.]+")
_ADDRESS = re.compile(r"0x[0-9a-f]{1,8}$")
_SASS_INSTRUCTION_BYTES = 16


class AssemblyOps(OpReader):
    def is_data(self, name: str) -> bool:
        return name.startswith("%")

    def role(self, op: Op) -> Role:
        if op.name:
            return _role_of(op.name)
        if _FUNCTION.match(op.code):
            return Role.FUNCTION
        if _LABEL.fullmatch(op.code):
            return Role.LABEL
        return Role.OTHER

    def functions(self) -> list[Op]:
        return [op for op in self._statements if op.role is Role.FUNCTION]

    def symbol(self, op: Op) -> str:
        if label := _LABEL.fullmatch(op.code):
            return label[1]
        return super().symbol(op)

    def attributes(self, op: Op) -> Mapping[str, str]:
        """Give a plain load or store its width in `bits`, which is 0 if its name does not tell.

        A warp group's MMA in SASS has `ends_group`, which is 1 if it is the last before a wait.
        """
        if _WARP_GROUP_MMA.match(op.name):
            return {"ends_group": str(int("gsb0" in op.code))}
        # Some AMD GPUs spill with the same instructions, and say so in a comment.
        if not _PLAIN_ACCESS.match(op.name) or "Folded " in op.statement.text:
            return {}
        return {"bits": str(access_bits(op.name))}

    def successors(self, op: Op) -> Sequence[Op]:
        """List where control can go. A function's header leads to its first instruction."""
        following = self._next_instruction.get(op)
        falls_through = [following] if following else []
        if op.role not in (Role.JUMP, Role.CALL, Role.OUTPUT):
            return falls_through
        before, _, operands = op.code.partition(op.name)
        if _INDIRECT.match(op.name):
            if listed := self._table_of_targets(op, operands):
                return listed
            # Without its table of targets, any later label may be one.
            return [
                target for targets in self._labelled.values() for target in targets if target.index > op.index
            ]
        # In `BRA !UP0, target` the condition is an operand.
        is_conditional = _PREDICATE.search(before) or _CONDITIONAL.match(op.name) or "," in operands
        targets = list(self._targets(op, operands.rstrip("; ")))
        if is_conditional or op.role is Role.CALL:
            return targets + falls_through
        return targets

    def _table_of_targets(self, jump: Op, operands: str) -> list[Op]:
        """Read the table that PTX's `brx.idx %r1, table;` names: `table: .branchtargets first, second;`."""
        name = operands.rpartition(",")[2].strip("; \t")
        start = next((at for at, op in enumerate(self._statements) if op.code.startswith(f"{name}:")), None)
        if start is None:
            return []
        targets: list[Op] = []
        for op in self._statements[start:]:
            targets += self._targets(jump, op.code.removeprefix(f"{name}:"))
            if op.code.endswith(";"):
                break
        return targets

    def _targets(self, jump: Op, operands: str) -> Iterator[Op]:
        for word in _WORD.findall(operands):
            if targets := self._labelled.get(word):
                # Inline assembly repeats a label, each in its own braces. The nearest is meant.
                after = bisect_left(targets, jump.index, key=lambda target: target.index)
                nearest = targets[max(0, after - 1) : after + 1]
                yield min(nearest, key=lambda target: abs(target.index - jump.index))
        # SASS can also give an address within the function, as in `BRA.U UP0, 0x260`.
        if jump.name.startswith("BRA") and (address := _ADDRESS.search(operands)):
            place = int(address[0], 16) // _SASS_INSTRUCTION_BYTES
            yield from self._function_body[jump][place : place + 1]

    @cached_property
    def _statements(self) -> list[Op]:
        """List the instructions, labels and directives."""
        statements = enumerate(self.graph.parsed.statements)
        return [self.graph.op_at(index) for index, statement in statements if statement.key is not None]

    @cached_property
    def _next_instruction(self) -> dict[Op, Op]:
        """Find, for each instruction, label and header, the next instruction in its function."""
        following = None
        next_instruction = {}
        for op in reversed(self._statements):
            if following:
                next_instruction[op] = following
            if op.name:
                following = op
            elif op.role is Role.FUNCTION:
                following = None
        return next_instruction

    @cached_property
    def _labelled(self) -> dict[str, list[Op]]:
        """Find the instructions that each label stands before."""
        labelled = defaultdict(list)
        for op in self._statements:
            if op.role is Role.LABEL and op in self._next_instruction:
                labelled[op.symbol].append(self._next_instruction[op])
        return dict(labelled)

    @cached_property
    def _function_body(self) -> dict[Op, list[Op]]:
        """Find, for each instruction, all the instructions of its function."""
        bodies = {}
        body: list[Op] = []
        for op in self._statements:
            if op.role is Role.FUNCTION:
                body = []
            elif op.name:
                body.append(op)
                bodies[op] = body
        return bodies


@cache
def _role_of(name: str) -> Role:
    for role, pattern in _ROLES.items():
        if re.match(pattern, name):
            return role
    return Role.OTHER


def access_widths(content: str) -> set[int]:
    """Find how many bits each plain load or store of a text moves, by a look at its distinct words."""
    return {access_bits(word) for word in set(content.split()) if _PLAIN_ACCESS.match(word)}


def access_bits(name: str) -> int:
    """Read how many bits a load or store moves for each thread. Return 0 if its name does not tell."""
    if named := _NAMED_WIDTH.search(name):
        return _NAMED_BITS[named[1]] * int(named[2] or 1)
    if numbered := _NUMBERED_WIDTH.search(name):
        return int(numbered[2]) * int(numbered[1] or 1)
    return 0
