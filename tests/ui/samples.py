"""Inputs that several of the browser's tests open."""

from tests.helpers import DATA, DEMO
from tests.ui.driver import browsing

MATMUL = DEMO / "triton/matmul_fused.ndjson.gz"
ATTENTION = DEMO / "triton/attention_sm80.ndjson.gz"
BEFORE = DATA / "triton/norm_before.ndjson.gz"
AFTER = DATA / "triton/norm_after.ndjson.gz"
PAIRS = DATA / "xla/pairs"
VLLM = DEMO / "torch/vllm_passes.log.gz"


def two_texts(folder, old, new):
    (folder / "old").write_text(old)
    (folder / "new").write_text(new)
    return browsing(folder / "new", against=folder / "old")


def numbered(changed=()):
    return "".join(f"line {n}{' changed' * (n in changed)}\n" for n in range(1, 101))
