"""Nsight Compute's text and CSV, and the CSV of `nsys stats`."""

import lzma

import pytest

from tests.helpers import CORPUS, DEMO, cli, needs_corpus, records

METRICS = [
    ("Duration", "msecond", "1.25"),
    ("Compute (SM) Throughput", "%", "41.50"),
    ("Memory Throughput", "%", "80"),
    ("Memory Throughput", "Gbyte/s", "345.14"),
    ("Registers Per Thread", "register/thread", "77"),
    ("Static Shared Memory Per Block", "byte/block", "0"),
    ("Dynamic Shared Memory Per Block", "Kbyte/block", "32.77"),
    ("Achieved Occupancy", "%", "11.32"),
    ("Elapsed Cycles", "cycle", "13,485"),
]
EXPECTED = {
    "total_us": 1250,
    "registers": 77,
    "shared_bytes": 32768,
    "achieved_occupancy_pct": 11.32,
    "compute_pct": 41.5,
    "memory_pct": 80,
    "grid": [64, 1, 1],
    "arch": "sm_80",
}


def as_text(name="add_kernel", threads=128):
    ruler = f"    {'-' * 31} {'-' * 15} {'-' * 12}"
    rows = [f"    {metric:<31} {unit:>15} {value:>12}" for metric, unit, value in METRICS]
    launch = f"  {name} (64, 1, 1)x({threads}, 1, 1), Context 1, Stream 7, Device 0, CC 8.0"
    return "\n".join(
        ["loss 0.3", "[42] python@127.0.0.1", launch, "    Section: All", ruler, *rows, ruler, ""]
    )


def as_csv():
    header = [
        "ID",
        "Process ID",
        "Kernel Name",
        "Block Size",
        "Grid Size",
        "CC",
        "Metric Name",
        "Metric Unit",
        "Metric Value",
    ]
    rows = [["0", "42", "add_kernel", "(128, 1, 1)", "(64, 1, 1)", "8.0", *metric] for metric in METRICS]
    lines = (",".join(f'"{cell}"' for cell in row) for row in [header, *rows])
    return "\n".join(["==PROF== Connected to process 42", *lines, ""])


@pytest.mark.parametrize(
    "content", [as_text(), as_csv(), as_text().replace("\n", "\r\n"), "\ufeff" + as_csv()]
)
def test_every_form_gives_the_same_figures(content, tmp_path):
    (tmp_path / "ncu.out").write_bytes(content.encode())
    (row,) = records("stats", tmp_path / "ncu.out")
    assert {name: row[name] for name in EXPECTED} == EXPECTED
    assert row["counters"]["Elapsed Cycles (cycle)"] == 13485


def test_a_cut_row_is_counted_and_gives_no_figure(tmp_path):
    (tmp_path / "ncu.csv").write_text(as_csv()[:-4])
    result = cli("stats", tmp_path / "ncu.csv", "--json")
    assert "1 damaged or cut-off row" in result.err
    assert "Elapsed Cycles (cycle)" not in result.records[0]["counters"]


def test_a_measurement_joins_the_traced_kernel_and_replaces_its_estimate(tmp_path):
    trace = DEMO / "triton/attention_sm80.ndjson.gz"
    kernel = records("stats", trace)[0]
    (tmp_path / "ncu.txt").write_text(as_text(kernel["name"], 32 * kernel["num_warps"]))
    row = records("stats", trace, tmp_path / "ncu.txt")[0]
    assert (row["id"] or row["ambiguous_with"][0], row["registers"], row["estimated"]) == (
        kernel["id"],
        77,
        [],
    )


def test_nsys_stats_gives_times_in_any_unit(tmp_path):
    (tmp_path / "sum.csv").write_text(
        "Processing [report.sqlite]\n"
        "Time (%),Total Time (ms),Instances,Avg (ms),Med (ms),Min (ms),Max (ms),StdDev (ms),Name\n"
        "\n,,,\n"
        '100.0,6.5,2,3.25,3.25,3,3.5,0.1,"void scale<int, 4>(float *)"\n'
    )
    (row,) = records("stats", tmp_path / "sum.csv")
    assert (row["launches"], row["total_us"], row["max_us"]) == (2, 6500, 3500)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "launches", "first_total"),
    [
        ("ncu-text-triton/ncu_logs", 17, 26.3),
        ("ncu-nsys-csv/kernel_1.ncu.details.csv", 1, 6.75),
        ("ncu-nsys-csv/decode_cuda_gpu_kern_sum.csv", None, 61602.133),
    ],
)
def test_real_output(name, launches, first_total, tmp_path):
    (tmp_path / "output").write_bytes(lzma.decompress((CORPUS / f"profiles/public/{name}.xz").read_bytes()))
    rows = records("stats", tmp_path / "output")
    assert rows[0]["total_us"] == pytest.approx(first_total, abs=0.05)
    assert launches in (None, sum(row["launches"] for row in rows))
