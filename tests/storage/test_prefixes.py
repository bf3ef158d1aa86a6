from itertools import chain, zip_longest

import pytest

from tests.helpers import DEMO, cli, read_bytes, statuses

FUNCTION = """module {{
  func.func @f(%a: i32) -> i32 {{
    %0 = arith.{} %a, %a : i32
    return %0 : i32
  }}
}}
"""


def pass_log(*ops):
    header = "// -----// IR Dump After P{0} (p{0}) //----- //\n"
    return "".join(header.format(n) + FUNCTION.format(op) + "\n" for n, op in enumerate(ops))


def prefixed(text, prefix, who=0):
    lines = text.removesuffix("\n").split("\n")
    return [prefix.format(who=who, n=n + 1, s=n % 60) + line + "\n" for n, line in enumerate(lines)]


def saved(tmp_path, lines, name="job.log"):
    (tmp_path / name).write_text("".join(lines))
    return tmp_path / name


NAMING = [
    "[rank{who}]:",
    "{who}: ",
    "[1,{who}]<stderr>:",
    "[{who}] ",
    "gpu0{who}: ",
    "10.0.0.{who}: ",
    "trainer-{who}  | ",
    "[pod/train-x7k{who}/main] 2026-03-04T10:11:{s:02}.{n:09}Z ",
    "Mar  4 10:11:{s:02} host python[4{who}]: ",
    "(Worker_TP{who} pid=4{who}) ",
    "(Engine pid=3) (Worker pid=4{who}, ip=10.0.0.1) ",
    "[gw{who}] ",
]
OTHERS = [
    "2026-03-04T10:11:{s:02}.{n:07}Z ",
    "2026-03-04T10:11:{s:02}.123+01:00 stderr F ",
    "[2026-03-04 10:11:{s:02},123] ",
    "10:11:{s:02}  ",
    "build\tRun tests\t2026-03-04T10:11:{s:02}.1234567Z ",
    "#12 {n}.5 ",
    "[{n:5}.250] ",
    "{n:6}\t",
    "E       ",
    "    ",
]


@pytest.mark.parametrize("prefix", NAMING + OTHERS)
@pytest.mark.parametrize("trimmed", [False, True])
def test_any_prefix_is_learned(tmp_path, prefix, trimmed):
    log = pass_log("addi", "muli", "muli")
    lines = [line.rstrip() + "\n" if trimmed else line for line in prefixed(log, prefix)]
    assert statuses(saved(tmp_path, lines)) == statuses(saved(tmp_path, log, "plain.log"))


def interleaved(prefix, *texts):
    logs = [prefixed(text, prefix, who) for who, text in enumerate(texts)]
    return list(chain.from_iterable(zip_longest(*logs, fillvalue="")))


@pytest.mark.parametrize("prefix", NAMING)
def test_interleaved_writers_are_each_shown_apart(tmp_path, prefix):
    lines = interleaved(prefix, pass_log("addi", "muli"), pass_log("subi", "subi"))
    found = statuses(saved(tmp_path, lines))
    assert list(found.values()) == ["unknown", "changed", "unknown", "same"]
    assert len({step.partition("/")[0] for step in found}) == 2


def test_writers_without_a_trace_are_named(tmp_path):
    result = cli(
        "diff", saved(tmp_path, interleaved("app-{who}  | ", pass_log("addi", "addi"), "ready\n" * 9))
    )
    assert (result.code, "hold no trace and are left out: app-1" in result.err) == (0, True)


def test_lines_without_a_prefix_may_be_a_trace_of_their_own(tmp_path):
    lines = [*prefixed(pass_log("addi", "muli"), "(Worker pid=1) "), pass_log("subi", "subi")]
    assert sorted(statuses(saved(tmp_path, lines)).values()) == ["changed", "same", "unknown", "unknown"]


@pytest.mark.parametrize("prefix", ["// CHECK: ", "# ", "> ", "+", 'out += "', "os << x << "])
def test_a_quoted_log_is_no_trace(tmp_path, prefix):
    assert cli("ls", saved(tmp_path, prefixed(pass_log("addi", "muli"), prefix))).code == 2


def test_a_triton_trace_from_two_containers(tmp_path):
    trace = read_bytes(min(DEMO.rglob("*.ndjson*"))).decode()
    plain = statuses(saved(tmp_path, trace, "plain.log"))
    both = statuses(saved(tmp_path, interleaved("app-{who} | ", trace, trace)))
    assert both == {f"app-{who}/{step}": status for who in (0, 1) for step, status in plain.items()}


@pytest.mark.parametrize(
    "prefix",
    [
        "2026-03-04 10:11:00,123 - build - {level} - ",
        "{level}:root:",
        "[{level:<7}] ",
        "10:11:00 {level:<8} ",
        "[10:11:00] [{lower}] ",
        "{level[0]}0304 10:11:00.123456 77 passes.cc:{line}] ",
        "(Worker pid=4) {level} 03-04 10:11:00 [dump.py:{line}] ",
    ],
)
def test_a_level_or_a_loggers_place_names_no_writer(tmp_path, prefix):
    log = pass_log("addi", "muli", "muli")
    lines = []
    for line in log.splitlines(keepends=True):
        level = "INFO" if "IR Dump" in line else "WARNING" if "arith" in line else "DEBUG"
        lines.append(prefix.format(level=level, lower=level.lower(), line=len(level)) + line)
    path = saved(tmp_path, lines)
    plain = saved(tmp_path, log, "plain.log")
    assert statuses(path) == statuses(plain)
    assert cli("show", path, "--at", "f/p1").out == cli("show", plain, "--at", "f/p1").out


def test_jobs_whose_names_differ_in_a_version_are_shown_apart(tmp_path):
    prefix = "test (3.1{who})\tRun tests\t2026-03-04T10:11:{s:02}.1234567Z "
    found = statuses(saved(tmp_path, interleaved(prefix, pass_log("addi", "muli"), pass_log("subi", "subi"))))
    assert list(found.values()) == ["unknown", "changed", "unknown", "same"]
    assert ["3.10" in step for step in found] == [True, True, False, False]
