"""One job's log with the traces of several producers."""

import pytest

from tests.helpers import DATA, DEMO, cli, read_bytes, records

TORCH = read_bytes(DATA / "torch" / "logs_mlp.log.gz")
MLIR = read_bytes(DEMO / "mlir" / "gram_sm80.log.gz")
NVFUSER = read_bytes(DEMO / "nvfuser" / "softmax.log.gz")
CHATTER = b"step done\n" * 150_000


def steps(tmp_path, log, prefix=b""):
    path = tmp_path / f"job{len(list(tmp_path.iterdir()))}.log"
    path.write_bytes(b"".join(prefix + line for line in log.splitlines(keepends=True)))
    return {row["id"] for row in records("ls", path) if row["kind"] == "step"}


@pytest.mark.parametrize("prefix", [b"", b"[default0]:"])
@pytest.mark.parametrize("parts", [(TORCH, MLIR), (MLIR, CHATTER, TORCH), (TORCH, NVFUSER)], ids=range(3))
def test_each_producer_is_shown(tmp_path, parts, prefix):
    alone = steps(tmp_path, parts[0]) | steps(tmp_path, parts[-1])
    assert steps(tmp_path, b"".join(parts), prefix) == alone


def test_the_log_equals_itself(tmp_path):
    for name in "old.log", "new.log":
        (tmp_path / name).write_bytes(TORCH + MLIR)
    assert cli("diff", tmp_path / "old.log", tmp_path / "new.log").code == 0
