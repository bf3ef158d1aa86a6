"""Advice names only the settings of the framework that wrote the input."""

import re

import pytest

from irlens_tui.views.registry import TABS
from tests.helpers import DATA, cli

SETTINGS = {
    "XLA": r"XLA_FLAGS|jax\.profiler",
    "PyTorch": r"TORCH_TRACE|TORCH_LOGS|torch\.profiler|with_stack",
    "Triton": r"TRITON_\w+=",
}


@pytest.mark.parametrize(
    ("sample", "frameworks"),
    [
        ("xla/sharded.tar.xz", {"XLA"}),
        ("ir/fused.hlo.gz", {"XLA"}),
        ("torch/torch_compile_debug.tar.xz", {"PyTorch"}),
        ("profiles/torch_cpu_python_export.pt.trace.json.gz", {"PyTorch"}),
        ("triton/norm_before.ndjson.gz", {"Triton"}),
    ],
)
def test_no_table_advises_another_frameworks_setting(sample, frameworks):
    results = [cli("stats", DATA / sample, "--table", tab.name) for tab in TABS if tab.view.table]
    text = "".join(result.out + result.err for result in results)
    assert {name for name, pattern in SETTINGS.items() if re.search(pattern, text)} == frameworks
