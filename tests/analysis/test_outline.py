"""The modules of a graph, and which of its layers are equal."""

import json

import pytest

from irlens_tui.analysis.model.outline import ModelOutline
from irlens_tui.dialects.jax_names import input_path, scope_path
from irlens_tui.diff.document import Document
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import Text
from irlens_tui.views.outline import OutlinePage, outline_lines, outline_records
from tests.analysis.small_models import fx_decoder, hlo_decoder


def rows(document):
    return {row["path"]: json.loads(json.dumps(row)) for row in outline_records(ModelOutline(document))}


def lines(document):
    return list(outline_lines(OutlinePage(ModelOutline(document), unfolds=True).sections()))


def module_of(document, name):
    (index,) = [index for index, statement in enumerate(document.statements) if name in statement.defs]
    return ".".join(document.module_of(index))


def test_equal_layers_fold_and_the_odd_one_is_compared():
    shown = lines(fx_decoder(edits={2: ("gelu", "relu")}))
    assert shown[1].startswith("layers ×4 (2 differs)")
    assert shown[2].startswith("  layers.0 (also 1, 3)")
    changed = [line.split()[0][0] + line.split()[1] for line in shown if line.strip()[:1] in ("+", "-")]
    assert changed == ["-act_0:", "+act_2:"]


@pytest.mark.parametrize(
    "edit",
    [
        ("1e-06", "1e-05"),
        ("add.Tensor(x_2, down_2)", "add.Tensor(down_2, x_2)"),
        ("add.Tensor(x_2, down_2)", "add.Tensor(norm_2, down_2)"),
        ("mul.Tensor(act_2, mask)", "mul.Tensor(act_2, other_mask)"),
        ('act_2: "f32', 'act_2: "f16'),
    ],
)
def test_no_edit_of_a_layer_is_folded_away(edit):
    same_as = {path: row["same_as"] for path, row in rows(fx_decoder(edits={2: edit})).items()}
    assert [same_as[f"layers.{n}"] for n in range(4)] == [None, "layers.0", None, "layers.0"]


def test_the_ops_between_two_layers_go_to_the_one_that_they_belong_to():
    document = fx_decoder()
    assert module_of(document, "x_2") == "layers.1"
    assert module_of(document, "scale_2") == "layers.2"
    assert module_of(document, "act_2") == "layers.2.mlp"
    assert module_of(document, "x_4") == "layers.3"


def test_what_all_layers_share_is_unplaced():
    document = fx_decoder()
    assert module_of(document, "mask") == ""
    assert rows(document)["(unplaced)"]["ops"] == 3


def test_numbered_inputs_get_their_names_from_dynamos_graph():
    assert rows(fx_decoder())["layers.1.mlp.up"]["parameters"] == {"arg6_1": "layers.1.mlp.up.weight"}


def test_inputs_that_do_not_line_up_get_no_names():
    text = fx_decoder().text
    shifted = text._replace(content=text.content.replace('arg1_1: "f32[9, 4]"', 'arg1_1: "f32[0]"'))
    outline = rows(Document(shifted))
    assert "layers" not in outline
    assert outline["repeat.1"]["same_as"] == "repeat.0"


def test_without_names_the_layers_are_found_by_their_structure():
    text = fx_decoder(layers=6, edits={3: ("gelu", "relu")}).text._replace(traced_from=None)
    assert lines(Document(text))[0].startswith("repeat ×6 (3 differs)")


def test_layers_that_differ_only_in_what_they_call_are_not_equal():
    outline = rows(hlo_decoder(odd=1))
    assert [outline[f"Block_{n}"]["same_as"] for n in range(3)] == [None, None, "Block_0"]
    assert outline["Block_1.Dense_0"]["same_as"] == "Block_0.Dense_0"
    assert outline["Block_1.Dense_0"]["parameters"] == {"w.1": "v['params']['Block_1']['Dense_0']['kernel']"}


def test_jax_names_are_read_without_transformations_and_functions():
    assert scope_path("jit(f)/transpose(jvp(Net))/while/body/Block_0/jit(silu)/mul") == ("Net", "Block_0")
    assert scope_path("jit(f)/attn/btc,bsc->bts/dot_general") == ("attn",)
    assert input_path("state.params['layers'][3]['w'].value") == ("layers", "3", "w")


def test_a_text_that_is_no_model_is_refused():
    with pytest.raises(TraceError, match="needs a graph in FX, HLO or StableHLO"):
        ModelOutline(Document(Text("x = 1\n", "python")))
