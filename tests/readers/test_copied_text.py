"""IR that went through a web page, an old editor or a CI's terminal."""

import pytest

from tests.helpers import DATA, cli, records

TTGIR = (DATA / "mlir" / "kernel" / "double.ttgir").read_text()
LOG = (DATA / "mlir" / "plain_both.log").read_text()


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return folder / name


def status(folder, old, new):
    return cli("diff", saved(folder, "a.mlir", old), saved(folder, "b.mlir", new), "--json").records[0][
        "status"
    ]


@pytest.mark.parametrize(
    ("plain", "copied"), [("\n", "\r"), (" ", "\xa0"), (" = tt.", "   = tt."), (" : ", "\t: ")]
)
def test_blanks_and_line_ends_are_no_change_and_hide_none(tmp_path, plain, copied):
    assert status(tmp_path, TTGIR, TTGIR.replace(plain, copied)) in ("same", "cosmetic")
    edited = TTGIR.replace("tt.load", "tt.fetch")
    assert status(tmp_path, TTGIR, edited.replace(plain, copied)) == "changed"


@pytest.mark.parametrize("blank", ["\xa0", "  "])
def test_blanks_inside_a_string_are_a_change(tmp_path, blank):
    code = 'module {\n  tt.print "a b"\n}\n'
    assert status(tmp_path, code, code.replace("a b", f"a{blank}b")) == "changed"


def test_a_pass_log_with_no_break_spaces_is_refused_with_the_cause(tmp_path):
    result = cli("ls", saved(tmp_path, "passes.log", LOG.replace(" ", "\xa0")))
    assert result.code == 2
    assert "no-break" in result.err


def test_a_dump_with_a_no_break_space_is_not_compared(tmp_path):
    result = cli("diff", saved(tmp_path, "passes.log", LOG.replace("  return", "\xa0 return")), "--json")
    assert "no-break" in result.err and "changed" not in {row["status"] for row in result.records}


def test_buildkites_times_are_taken_off(tmp_path):
    stamped = "".join(f"\x1b_bk;t={1772619060000 + n}\x07{line}\n" for n, line in enumerate(LOG.split("\n")))
    clean = records("ls", saved(tmp_path, "a.log", LOG), "--changes")
    assert records("ls", saved(tmp_path, "b.log", stamped), "--changes") == clean
