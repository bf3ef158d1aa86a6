import pytest

from irlens_tui.analysis.program.collectives import collectives_in
from irlens_tui.model.text import Text
from irlens_tui.views.registry import tab_named
from tests.helpers import CORPUS, DATA, cli, needs_corpus, opened, records, unpack


def rows_of(*arguments):
    return records("stats", *arguments, "--table", "collectives")


@pytest.fixture
def sharded(tmp_path):
    return unpack(DATA / "xla" / "sharded_widths.tar.xz", tmp_path)


def test_the_users_collectives_are_told_from_the_partitioners(sharded):
    rows = rows_of(sharded / "sharded128")
    assert list(rows[0]) == ["id", "op", "name", "bytes", "groups", "file", "line", "added_by"]
    assert [
        (r["op"], r["bytes"], r["line"], r["added_by"].rpartition("/")[2].split(".")[-1]) for r in rows
    ] == [
        ("collective-permute", 1024, 10, "before_optimizations"),
        ("all-gather", 8192, 6, "spmd-partitioning"),
        ("all-reduce", 1024, 11, "before_optimizations"),
        ("all-reduce", 1024, 7, "spmd-partitioning"),
        ("all-reduce", 16384, 6, "spmd-partitioning"),
    ]
    assert rows[2]["groups"] == "{{0,1},{2,3}}"


def test_without_the_passes_no_pass_is_blamed(sharded):
    result = cli("stats", sharded / "sharded256", "--table", "collectives", "--json")
    assert [row["added_by"] is None for row in result.records] == [False, True, False, True, True]
    assert "unknown in 3 places" in result.err
    assert "--xla_dump_hlo_pass_re" in result.err


def test_a_bare_file_has_collectives_of_unknown_origin(sharded):
    final = next((sharded / "sharded128").glob("*cpu_after_optimizations.txt"))
    bare = final.rename(sharded / "golden.hlo")
    assert [row["added_by"] for row in rows_of(bare)] == [None] * 5
    assert tab_named("collectives").has_rows(opened(bare).facts)


def test_groups_keep_their_device_order_and_axes():
    groups = "mesh['a'=2,'b'=4], device_ids=([4,2]T(1,0)) {'a'}"
    line = f"  %r = f32[8]{{0}} all-reduce(%x), channel_id=1, replica_groups={groups}, to_apply=%add\n"
    assert [own.groups for own in collectives_in(Text(line, "hlo"))] == [groups]


def test_two_runs(sharded):
    rows = rows_of(sharded / "sharded256", "--against", sharded / "sharded128")
    assert {row["status"] for row in rows} == {"paired"}
    assert [row["delta_bytes"] for row in rows] == [16384, 8192, 0, 0, 0]


@pytest.mark.parametrize("name", ["ranks_part.tar.xz", "logs_ranks_part.log.gz"])
def test_fx_graphs_count_each_collective_once_and_no_wait(tmp_path, name):
    path = DATA / "torch" / name
    path = unpack(path, tmp_path) if name.endswith(".xz") else path
    rows = rows_of(path, "--at", "rank_1")
    assert [(row["op"], row["bytes"], row["groups"]) for row in rows] == [
        ("all_reduce", 128, "0"),
        ("all_gather_into_tensor", 384, "0"),
        ("all_reduce", 384, "0"),
    ]
    assert {row["added_by"] for row in rows} == {"rank_1/0_0/dynamo_output_graph"}
    assert tab_named("collectives").has_rows(opened(path).facts)


def test_the_tab_needs_collectives(sharded):
    assert tab_named("collectives").has_rows(opened(sharded / "sharded128").facts)
    for path in ("torch/breaks.log.gz", "xla/dump_to_stdout.log.gz"):
        assert not tab_named("collectives").has_rows(opened(DATA / path).facts)
        assert cli("stats", DATA / path, "--table", "collectives").out.startswith("No collectives in")


@pytest.mark.parametrize(
    ("dialect", "line", "sizes"),
    [
        ("hlo", "%a = (f32[2]{0}, f32[8]{0}) all-gather-start(%x), dimensions={0}", [32]),
        ("hlo", "%a = ((f32[8]{0}), f32[2]{0:T(8,128)}, u32[]) reduce-scatter-start(%x)", [8]),
        ("hlo", "%a = (bf16[2]{0}, /*index=1*/pred[3]{0}) all-reduce-start(%x, %y)", [7]),
        ("hlo", "ROOT a = (s4[8], u32[], token[]) send(x, t), channel_id=1", [4]),
        ("hlo", "%a = f32[8]{0} all-gather-done(%x)", []),
        ("hlo", '%all-reduce = f32[] add(%x, %y), metadata={op_name=" all-reduce("}', []),
        ("fx", "a: \"f32[s0, 4]\" = torch.ops._c10d_functional.all_reduce.default(x, 'sum', '0')", [None]),
        ("fx", "a: \"f8e4m3fn[2, 4][4, 1]cuda:0\" = torch.ops.vllm.all_reduce.default(x, 'tp:0')", [8]),
        ("fx", "# File: m.py:3 in f, code: a = torch.ops._c10d_functional.all_reduce(x)", []),
    ],
)
def test_sizes(dialect, line, sizes):
    assert [own.bytes for own in collectives_in(Text(f"  {line}\n", dialect))] == sizes


@needs_corpus
def test_combined_and_asynchronous_ops_are_followed_back_to_the_partitioner(tmp_path):
    rows = rows_of(unpack(CORPUS / "fresh" / "xla_gpu" / "dumps.tar.xz", tmp_path) / "run1")
    assert len(rows) == 5
    assert all(row["added_by"].endswith("0020.spmd-partitioning") for row in rows)
    assert [(row["bytes"], row["line"]) for row in rows if row["op"] == "all-gather"] == [(256 << 10, 17)]


def test_what_a_cut_program_lacks_is_not_called_removed(tmp_path):
    old, new = (unpack(DATA / "xla/sharded.tar.xz", tmp_path / side) for side in ("old", "new"))
    for path in new.rglob("*after_optimizations.txt"):
        text = path.read_text()
        path.write_text(text[: text.rfind("all-to-all(")])
    rows = records("stats", new, "--against", old, "--table", "collectives")
    assert {(row["status"], row["new_bytes"]) for row in rows} == {("unknown", None)}


STABLEHLO = """\
module @jit_f attributes {mhlo.num_partitions = 2 : i32} {
  func.func public @main(%arg0: tensor<8xbf16>) -> tensor<8xbf16> {
    %0 = "stablehlo.all_reduce"(%arg0) <{channel_handle = #stablehlo.channel_handle<handle = 3, type = 1>, \
replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> ({
    ^bb0(%arg1: tensor<bf16>, %arg2: tensor<bf16>):
      %1 = stablehlo.add %arg1, %arg2 : tensor<bf16>
      stablehlo.return %1 : tensor<bf16>
    }) : (tensor<8xbf16>) -> tensor<8xbf16>
    return %0 : tensor<8xbf16>
  }
}
"""
HLO_WITHOUT_ENTRY = """\
HloModule m

main {
  x = f32[2]{0} parameter(0)
  ROOT r = f32[4]{0} all-gather(x), replica_groups={{0,1}}, dimensions={0}
}
"""
FX_NODES = """\
graph():
    %x : [num_users=1] = placeholder[target=x]
    %r : [num_users=1] = call_function[target=torch.ops._c10d_functional.all_reduce.default]\
(args = (%x, sum, 7), kwargs = {})
    return (r,)
"""
FX_POINT_TO_POINT = """\
def forward(self, x):
    sent = torch.ops._c10d_functional.batch_p2p_ops.default(['isend'], [1], [0], [x], '2');  x = None
    return (sent,)
"""


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (STABLEHLO, ("all-reduce", 16, "[[0, 1]]")),
        (HLO_WITHOUT_ENTRY, ("all-gather", 16, "{{0,1}}")),
        (FX_NODES, ("all_reduce", None, "7")),
        (FX_POINT_TO_POINT, ("batch_p2p_ops", None, "2")),
    ],
    ids=["stablehlo", "hlo", "fx-nodes", "fx"],
)
def test_any_text_that_has_the_ops_has_a_table(tmp_path, content, expected):
    path = tmp_path / "program.txt"
    path.write_text(content)
    result = cli("stats", path, "--table", "collectives", "--json")
    assert [(row["op"], row["bytes"], row["groups"]) for row in result.records] == [expected]
    assert "cut off" not in result.err
    assert tab_named("collectives").has_rows(opened(path).facts)


def test_the_ranks_table_knows_the_same_collectives():
    rows = records("stats", DATA / "torch" / "logs_ranks_alltoall.log.gz", "--table", "ranks")
    assert [row["groups"] for row in rows if row["aspect"] == "collectives"] == [[[0], [1]]]


def test_collectives_stay_paired_when_an_upgrade_renames_their_scopes(tmp_path):
    folder = unpack(DATA / "xla" / "sharded_two_versions.tar.xz", tmp_path)
    assert {row["status"] for row in rows_of(folder / "new", "--against", folder / "old")} == {"paired"}
