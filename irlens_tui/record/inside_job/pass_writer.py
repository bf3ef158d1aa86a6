"""A small process that stores what Triton's passes print, in one file for each kernel.

Triton ends the job if it cannot write its dump, and a crash would lose what the job held in memory. So the
job prints into a pipe, which this process empties whatever happens to the disk or to the job.

Triton buffers its dump and never flushes it. To keep their place among the dumps, the job's messages to this
process are therefore dumps too: of an empty module whose attribute `irlens.message` is "begin HASH", "stage
NAME", "end", or padding that pushes the rest out of the buffer.
"""

import contextlib
import gzip
import os
import re
import sys
from collections.abc import Iterable, Iterator

MESSAGE_ATTRIBUTE = "irlens.message"
SUFFIX = ".passes.log.gz"
UNFINISHED_SUFFIX = ".part"

_MESSAGE = re.compile(rb'module attributes \{irlens\.message = "(\w+) ?(\w*)')
_HEADER = b"// -----// IR Dump "
_STAGE_END = b"// irlens-tui: end of %b\n\n"
"""This line is stored, and tells the reader which passes led to which stage."""


def unfinished_path(folder: str, digest: str) -> str:
    return os.path.join(folder, f".{digest}{UNFINISHED_SUFFIX}")


def kernel_logs(lines: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    """Yield each kernel's hash and dumps. Those of the last one may end where the job did."""
    digest = ""
    log: list[bytes] = []
    dump_start = 0
    is_message = False
    for line in lines:
        if line.startswith(_HEADER):
            dump_start = len(log)
            is_message = False
        elif message := _MESSAGE.match(line):
            del log[dump_start:]
            is_message = True
            kind, subject = message.groups()
            if kind == b"begin":
                digest = subject.decode()
                log = []
            elif kind == b"stage":
                log.append(_STAGE_END % subject)
            elif kind == b"end":
                yield digest, b"".join(log)
                digest = ""
        if not is_message:
            log.append(line)
    if digest:
        yield digest, b"".join(log)


def main(folder: str) -> None:
    if os.fork():  # Leave the job's process tree, so that the job never waits for this one.
        return
    for digest, log in kernel_logs(sys.stdin.buffer):
        unfinished = unfinished_path(folder, digest)
        with contextlib.suppress(OSError):  # `record` finds a file that stays unfinished, and reports it.
            with open(unfinished, "wb") as file:
                file.write(gzip.compress(log, compresslevel=1))
            os.replace(unfinished, os.path.join(folder, digest + SUFFIX))


if __name__ == "__main__":
    main(sys.argv[1])
