"""A Triton pass log of any size."""

import gzip
from pathlib import Path

SAMPLE = Path(__file__).parent.parent / "data" / "mlir" / "three_kernels_gfx942.log.gz"
KERNEL_NAMES = 50


def mlir_log(path, megabytes):
    """Repeat three real compilations under changing names. Their dumps are small, so there are many."""
    sample = gzip.decompress(SAMPLE.read_bytes())
    with open(path, "wb") as log:
        repeat = 0
        while log.tell() < megabytes << 20:
            log.write(sample.replace(b"@softmax", b"@softmax_%d" % (repeat % KERNEL_NAMES)))
            repeat += 1
    return Path(path)
