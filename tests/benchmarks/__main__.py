"""Prints the performance table, each figure beside its baseline from the same run. Linux only."""

import argparse
import compileall
import os
import tempfile

from tests.benchmarks import passes, recording, rows
from tests.benchmarks.inputs import Inputs, Missing
from tests.helpers import ROOT

BENCHMARKS = rows.BENCHMARKS | passes.BENCHMARKS | recording.BENCHMARKS


def table_line(row):
    figure = f"{row.figure:.3g} {row.unit}"
    if row.baseline is None:
        cells = ["", "", f"{row.limit:g} {row.unit}"]
        result = row.figure
    else:
        result = row.figure / row.baseline
        cells = [f"{row.baseline:.3g} {row.unit} ({row.baseline_name})", f"{result:.3g}", f"{row.limit:.3g}"]
    return f"| {' | '.join([row.work, figure, *cells, 'yes' if result <= row.limit else '**no**'])} |"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(BENCHMARKS)}")
    parser.add_argument(
        "--scratch",
        default=os.path.join(tempfile.gettempdir(), "irlens-benchmarks"),
        help="holds 19 GB of inputs",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    # An installed program has its bytecode, and buffers its output.
    compileall.compile_dir(ROOT / "irlens_tui", quiet=1)
    os.environ.pop("PYTHONUNBUFFERED", None)
    inputs = Inputs(arguments.scratch)
    print("| Work | Measured | Baseline | Ratio | Limit | Holds |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        for name in arguments.names or BENCHMARKS:
            try:
                for row in BENCHMARKS[name](inputs):
                    print(table_line(row), flush=True)
            except Missing as reason:
                print(f"| {name}: not run, {reason} | | | | | |")


main()
