"""Update with `pytest tests/ui/test_looks.py -n0 --snapshot-update`, and look at what changed."""

import pytest

from tests.helpers import DEMO
from tests.ui.driver import make_app, posed

MATMUL = DEMO / "triton/matmul_fused.ndjson.gz"
SCENES = {
    "two_columns": ([DEMO / "torch"], {"at": "submod_2/size_8/1.SequenceParallelismPass"}, (160, 36), []),
    "rewrites": ([DEMO / "xla"], {"at": "0009.algsimp"}, (160, 36), ["T"]),
    "narrow": ([MATMUL], {}, (80, 24), []),
    "inspector": ([MATMUL], {}, (120, 35), ["enter", "jj", "enter"]),
    "menu": ([MATMUL], {}, (80, 24), ["?"]),
    "linked_light": ([MATMUL], {"at": "15b3be54/ttir", "colours": "light"}, (140, 32), ["jjjjjjjjjjjjs"]),
    "no_colour": ([MATMUL], {"colours": "none"}, (120, 24), ["m>"]),
}


@pytest.mark.parametrize("scene", SCENES)
def test_looks(snap_compare, scene):
    paths, options, size, keys = SCENES[scene]
    assert snap_compare(make_app(*paths, **options), terminal_size=size, run_before=posed(*keys))
