"""Rewrites: what makes a site, which sites are one rewrite, and that folding them hides nothing."""

import random
from collections import Counter

import pytest

from irlens_tui.diff.rewrites import wording
from irlens_tui.diff.rewrites.grouping import find_rewrites, site_lines
from tests.diff.samples import EDITS, NAMES, compare, edited, renamed, sample
from tests.helpers import CORPUS, DEMO, needs_corpus, opened, unpack


def model(layer, layers=4, functions=""):
    """Make a model. `layer` gives the lines of layer `n`, which make `y{n}` from `x{n}`, and may read `w` and
    `k`.
    """
    lines = ["w = f32[4] parameter(1)", "k = f32[4] parameter(2)", "x0 = f32[4] parameter(0)"]
    for n in range(layers):
        text = layer(n) if callable(layer) else layer
        lines += [line.replace("$", str(n)) for line in text.split("; ")]
        lines.append(f"x{n + 1} = f32[4] tanh(y{n})")
    body = "".join(f"  {line}\n" for line in lines)
    return f"HloModule m\n\n{functions}ENTRY e {{\n{body}  ROOT r = f32[4] abs(x{layers})\n}}\n"


def rewrites(old, new, dialect="hlo"):
    found = find_rewrites(compare(old, new, dialect).diff)
    check_nothing_is_hidden(found)
    return found


def headings(found):
    return [f"×{len(rewrite.sites)} {wording.title(found.diff, rewrite)}" for rewrite in found.found]


def check_nothing_is_hidden(found):
    diff = found.diff
    lines = [site_lines(diff, site) for rewrite in found.found for site in rewrite.sites]
    assert sorted(line for removed, _ in lines for line in removed) == diff.removed_lines
    assert sorted(line for _, added in lines for line in added) == diff.added_lines
    gained = Counter()
    for rewrite in found.found:
        assert wording.title(diff, rewrite)
        for _ in rewrite.sites:
            gained.update(rewrite.added_ops)
            gained.subtract(rewrite.removed_ops)
    assert {op: n for op, n in gained.items() if n} == {op: new - old for op, (old, new) in diff.ops.items()}


DOT = "y$ = f32[4] dot(x$, w)"
TRANSPOSED = "t$ = f32[4] transpose(x$); y$ = f32[4] dot(t$, w), dims={1}"


def test_a_repeated_edit_is_one_rewrite():
    found = rewrites(model(TRANSPOSED), model(DOT))
    assert headings(found) == ["×4 transpose + dot → dot"]
    assert (found.found[0].removed_ops, found.found[0].added_ops) == (["transpose", "dot"], ["dot"])
    assert (wording.overall(found), found.repeat) == ("1 rewrite at 4 sites", True)


def test_a_heading_names_the_attribute_if_every_site_edits_the_same():
    plain = "y$ = f32[4] abs(x$)"
    sharded = "y$ = f32[4] abs(x$), sharding={devices=[2,2]<=[4], a=1}"
    assert headings(rewrites(model(sharded), model(plain))) == ["×4 abs: sharding removed"]
    mixed = model(lambda n: sharded if n else f"{plain}, dims={{0}}")
    assert headings(rewrites(model(plain), mixed)) == ["×4 abs: attribute changed"]
    scheduled = model(plain).replace("HloModule m", "HloModule m, is_scheduled=true")
    assert headings(rewrites(model(plain), scheduled)) == ["×1 HloModule: is_scheduled added"]


def test_the_numbers_in_a_device_order_are_no_constants():
    gather = "y$ = f32[4] all-gather(x$), replica_groups=[2,2]<=[2,2]T({})"
    found = rewrites(model(DOT), model(lambda n: gather.format("0,1" if n % 2 else "1,0")))
    assert found.found[0].variation.varies == ("attributes",)


def test_one_edit_does_not_repeat():
    assert not rewrites(model(TRANSPOSED, 1), model(DOT, 1)).repeat


def test_rewired_users_are_in_the_site_but_not_in_the_rewrite():
    ops = ["add", "multiply", "subtract", "divide"]
    old = model(lambda n: f"c$ = f32[4] copy(x$); y$ = f32[4] {ops[n]}(c$, w)")
    found = rewrites(old, model(lambda n: f"y$ = f32[4] {ops[n]}(x$, w)"))
    assert headings(found) == ["×4 copy removed"]
    assert [len(lines) for lines in site_lines(found.diff, found.found[0].example)] == [2, 1]


def test_a_user_that_also_changed_in_another_way_is_no_mere_user():
    old = model("c$ = f32[4] copy(x$); y$ = f32[4] add(c$, w)")
    new = model(lambda n: f"y$ = f32[4] add(x$, {'k' if n == 2 else 'w'})")
    assert headings(rewrites(old, new)) == ["×3 copy removed", "×1 copy + add → add"]


def test_a_value_that_serves_every_layer_does_not_join_them():
    new = model(lambda n: "one = f32[4] iota(); " * (n == 0) + "y$ = f32[4] clamp(x$, w, one)")
    assert headings(rewrites(model(DOT), new)) == ["×4 dot → clamp", "×1 iota added"]


def test_a_new_computation_goes_with_its_caller():
    body = "  a = f32[4] parameter(0)\n  b = f32[4] parameter(1)\n  ROOT d = f32[4] dot(a, b)\n"
    functions = "".join(f"f{n} {{\n{body}}}\n\n" for n in range(4))
    new = model("y$ = f32[4] fusion(x$, w), calls=f$", functions=functions)
    assert headings(rewrites(model(DOT), new)) == ["×4 dot → fusion {dot}"]


def test_the_same_ops_wired_another_way_are_another_rewrite():
    def layer(n):
        first, second = ("sine", "cosine") if n else ("cosine", "sine")
        return f"a$ = f32[4] {first}(x$); b$ = f32[4] {second}(a$); y$ = f32[4] dot(b$, w)"

    assert headings(rewrites(model(DOT), model(layer))) == [
        "×3 sine + cosine added",
        "×1 cosine + sine added",
    ]


def test_inputs_that_trade_places_at_one_site_set_it_apart():
    new = model(lambda n: "y$ = f32[4] dot(w, x$)" if n == 2 else DOT)
    assert [len(rewrite.sites) for rewrite in rewrites(model(TRANSPOSED), new).found] == [3, 1]


@pytest.mark.parametrize(
    ("usual", "odd", "aspect"),
    [
        ("f32[] constant(2)", "f32[] constant(3)", "constants"),
        ("f32[] constant(2)", "f16[] constant(2)", "shapes"),
        ("f32[4] iota(), iota_dimension=0", "f32[4] iota(), iota_dimension=1", "attributes"),
    ],
)
def test_what_varies_is_named_and_the_odd_one_is_shown(usual, odd, aspect):
    new = model(lambda n: f"c$ = {odd if n == 0 else usual}; y$ = f32[4] clamp(x$, w, c$)")
    (rewrite,) = rewrites(model(DOT), new).found
    assert wording.varying(rewrite) == f"{aspect} vary"
    assert (rewrite.variation.example, rewrite.variation.odd) == (1, {0: (aspect,)})


def test_where_every_site_differs_none_is_odd():
    (rewrite,) = rewrites(model(DOT), model("c$ = f32[] constant($); y$ = f32[4] clamp(x$, w, c$)")).found
    assert (rewrite.variation.varies, rewrite.variation.odd) == (("constants",), {})


def test_moves_are_counted_apart():
    a = "a$ = f32[4] sine(x$)"
    b = "b$ = f32[4] cosine(x$)"
    y = "y$ = f32[4] add(a$, b$)"
    found = rewrites(model(f"{a}; {b}; {y}"), model(f"{b}; {a}; {y}"))
    assert (found.found, len(found.moves), found.repeat) == ([], 8, False)


def test_a_region_is_one_site_with_its_body():
    guard = "  scf.if %c {\n    t.print %a : i32\n  } else {\n    t.trap\n  }\n"
    old = "func.func @f(%c: i1, %a: i32) {\n  t.first %a : i32\n  t.second %a : i32\n  return\n}\n"
    new = old.replace("  t.", f"{guard}  t.")
    assert headings(rewrites(old, new, "mlir")) == ["×2 scf.if + t.print + t.trap added"]


def test_a_literal_operand_is_a_constant():
    def function(op):
        lines = "".join(f"  %v{n + 1} = {op} i32 %v{n}, {7 if n == 3 else 2}\n" for n in range(4))
        return f"define i32 @f(i32 %v0) {{\n{lines}  ret i32 %v4\n}}\n"

    (rewrite,) = rewrites(function("mul"), function("shl"), "llvm").found
    assert rewrite.variation.odd == {3: ("constants",)}


def test_the_heading_names_the_users_line():
    old = model(TRANSPOSED + ', metadata={source_file="/home/me/model.py" source_line=15}')
    found = rewrites(old, model(DOT))
    assert wording.origin(found.diff, found.found[0].sites) == "model.py:15"


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", NAMES)
def test_every_changed_line_is_in_exactly_one_site(name, seed, raw):
    chance = random.Random(seed)
    text = sample(name)
    content = text.content
    for _ in range(6):
        content, _ = edited(content, text.dialect, chance.choice(EDITS), chance) or (content, 0)
    lines = content.split("\n")
    statements = [
        at for at, line in enumerate(lines) if line.startswith((" ", "\t")) and "{" not in line[-2:]
    ]
    statements = [at for at in statements if not lines[at].lstrip().startswith("}")]
    for at in chance.sample(statements, min(12, len(statements))):
        lines[at] = chance.choice(["", f"{lines[at]}\n{lines[at]}", lines[chance.choice(statements)]])
    sides = [renamed(text, chance), "\n".join(lines)]
    chance.shuffle(sides)
    diff = compare(*sides, text.dialect, raw).diff
    assert diff.changes
    check_nothing_is_hidden(find_rewrites(diff))


def step_rewrites(path):
    workspace = opened(path)
    for entry in workspace.tree.steps():
        if diff := workspace.pair(entry).compare().diff:
            found = find_rewrites(diff)
            check_nothing_is_hidden(found)
            yield entry.node.name, found


@pytest.mark.parametrize("producer", ["mlir", "nvfuser", "torch", "xla"])
def test_real_passes_hide_nothing(producer):
    assert any(found.repeat for _, found in step_rewrites(DEMO / producer))


@needs_corpus
def test_a_real_models_passes_come_to_few_rewrites(tmp_path):
    counts = Counter()
    for name, found in step_rewrites(unpack(CORPUS / "xla" / "made" / "deep_train.tar.xz", tmp_path)):
        counts[name] += len(found.found)
    assert counts.total() - counts["fusion"] <= 250
    assert [counts[name] for name in ("reshape-decomposer", "transpose-folding", "dot_decomposer")] == [
        1,
        1,
        1,
    ]


def test_a_dead_user_does_not_split_a_site():
    found = rewrites(model(f"{TRANSPOSED}; d$ = f32[4] copy(t$)"), model(DOT))
    assert sorted(headings(found)) == ["×4 copy removed", "×4 transpose + dot → dot"]


def test_a_user_that_reads_another_value_than_the_removed_ops_input_is_odd():
    old = model("c$ = f32[4] copy(x$); y$ = f32[4] clamp(c$, x$, w)")
    (rewrite,) = rewrites(old, model(lambda n: f"y$ = f32[4] clamp({'k' if n == 2 else 'x$'}, x$, w)")).found
    assert rewrite.variation.odd == {2: ("operands",)}


def test_an_edited_constant_shows_its_values():
    layer = "c$ = f32[] constant(1e-06); y$ = f32[4] add(x$, c$)"
    found = rewrites(model(layer), model(layer.replace("1e-06", "1e-05")))
    assert headings(found) == ["×4 constant: 1e-06 → 1e-05"]


def test_lines_that_are_no_ops_are_never_folded():
    old = (
        "from torch._inductor.async_compile import A\ndef call(args):\n"
        + "    buf0 = f()\n    del buf0\n" * 6
    )
    found = rewrites(old, old.replace("    del buf0\n", ""), "python")
    assert not found.repeat
    assert not found.say_something
    assert [len(rewrite.sites) for rewrite in found.found] == [1]


def located_graph(*ops_by_line):
    lines = ['def forward(self, v0: "f32[4]"):']
    for line, ops in [*enumerate(ops_by_line, 10)] * 3:
        lines.append(f"    # File: m.py:{line} in forward, code: …")
        for op in ops:
            made = sum(" = " in text for text in lines)
            lines.append(f"    v{made + 1} = {op}(v{made})")
    return "\n".join(lines) + "\n"


def test_a_translation_joins_the_ops_of_each_source_line():
    old = located_graph(["torch.rsqrt", "torch.square"], ["F.silu"])
    new = located_graph(["rsqrt"], ["neg", "exp", "div"])
    assert sorted(headings(rewrites(old, new, "fx"))) == [
        "×3 F.silu → neg + exp + div",
        "×3 torch.rsqrt + torch.square → rsqrt",
    ]
