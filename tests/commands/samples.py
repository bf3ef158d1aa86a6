"""Inputs that several of the commands' tests use."""

from tests.helpers import DATA, DEMO, read_bytes

MATMUL = DEMO / "triton/matmul_fused.ndjson.gz"
BEFORE = DATA / "triton/norm_before.ndjson.gz"
AFTER = DATA / "triton/norm_after.ndjson.gz"
HLO = read_bytes(DATA / "ir/ppermute.hlo.gz").decode()


def write(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name
