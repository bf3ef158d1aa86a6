"""The buffers that a kernel's ttgir allocates in shared memory."""

from typing import NamedTuple

from irlens_tui.analysis.gpu.compiled import CompiledKernel, source_line
from irlens_tui.ir.graph import Op
from irlens_tui.model.stack import Frame


class SharedBuffer(NamedTuple):
    place: Frame | None
    ttgir_line: int
    name: str
    """Of its value in the ttgir."""
    bytes: int | None
    """Without padding."""
    copies: int
    """A pipeline keeps a copy of the block for each iteration that is in flight."""
    shape: str | None


def shared_buffers(kernel: CompiledKernel) -> list[SharedBuffer]:
    """List the buffers, the largest first. The ttgir does not state the scratch space of other ops."""
    buffers = [_describe(op) for op in kernel.ttgir.ops if op.name.endswith(".local_alloc") and op.results]
    return sorted(buffers, key=lambda buffer: -(buffer.bytes or 0))


def _describe(allocation: Op) -> SharedBuffer:
    result = allocation.results[0]
    buffer = SharedBuffer(source_line(allocation), allocation.line, result.name, None, 1, None)
    if result.type is None or not result.type.fixed_shape:
        return buffer
    sizes = result.type.fixed_shape
    is_indexed = any(user.name.endswith(("memdesc_index", "memdesc_subview")) for user in result.users)
    return buffer._replace(
        bytes=result.type.bytes(),
        copies=sizes[0] if is_indexed else 1,
        shape=f"{'×'.join(map(str, sizes))} {result.type.element}",
    )
