"""Small hand-made models, written as torch 2.13 and JAX 0.10 print theirs."""

from irlens_tui.diff.document import Document
from irlens_tui.model.text import Text

_LAYER = """\
# File: m.py:10 in forward, code: scale = rsqrt(x + eps)
shifted_N: "f32[8, 4]" = torch.ops.aten.add.Tensor(x_N, 1e-06)
scale_N: "f32[8, 4]" = torch.ops.aten.rsqrt.default(shifted_N)
# File: m.py:11 in forward, code: return scale * self.weight
norm_N: "f32[8, 4]" = torch.ops.aten.mul.Tensor(scale_N, GAIN)
# File: m.py:20 in forward, code: return self.down(act(self.up(x)) * mask)
up_N: "f32[8, 6]" = torch.ops.aten.mm.default(norm_N, UP)
act_N: "f32[8, 6]" = torch.ops.aten.gelu.default(up_N)
masked_N: "f32[8, 6]" = torch.ops.aten.mul.Tensor(act_N, mask)
down_N: "f32[8, 4]" = torch.ops.aten.mm.default(masked_N, DOWN)
# File: m.py:30 in forward, code: return x + self.mlp(self.norm(x))
x_NEXT: "f32[8, 4]" = torch.ops.aten.add.Tensor(x_N, down_N)
"""


def _graph(inputs, body):
    signature = ", ".join(f'{name}: "{tensor}"' for name, tensor in inputs)
    code = "".join(f"        {line}\n" for line in body.splitlines())
    return f"class GraphModule(torch.nn.Module):\n    def forward(self, {signature}):\n{code}"


def fx_decoder(layers=4, edits=None):
    """Make a post-grad graph with its Dynamo graph. `edits` has replacements for some layers, in pairs."""
    inputs = [("L_ids_", "i64[8]"), ("L_self_modules_embed_parameters_weight_", "f32[9, 4]")]
    body = (
        "# File: m.py:40 in forward, code: x = self.embed(ids)\n"
        'x_0: "f32[8, 4]" = torch.ops.aten.embedding.default(arg1_1, arg0_1)\n'
        'mask: "f32[8, 1]" = torch.ops.aten.sign.default(arg0_1)\n'
        'other_mask: "f32[8, 1]" = torch.ops.aten.abs.default(arg0_1)\n'
    )
    for number in range(layers):
        layer = _LAYER.replace("_NEXT", f"_{number + 1}").replace("_N", f"_{number}")
        weights = (
            ("GAIN", "norm", "4"),
            ("UP", "mlp_modules_up", "4, 6"),
            ("DOWN", "mlp_modules_down", "6, 4"),
        )
        for placeholder, module, shape in weights:
            layer = layer.replace(placeholder, f"arg{len(inputs)}_1")
            name = f"L_self_modules_layers_modules_{number}_modules_{module}_parameters_weight_"
            inputs.append((name, f"f32[{shape}]"))
        edit = (edits or {}).get(number, ())
        for old, new in zip(edit[::2], edit[1::2], strict=True):
            assert old in layer
            layer = layer.replace(old, new)
        body += layer
    body += (
        "# File: m.py:42 in forward, code: return x.sum()\n"
        f'total: "f32[]" = torch.ops.aten.sum.default(x_{layers})\nreturn (total,)\n'
    )
    numbered = [(f"arg{position}_1", tensor) for position, (_, tensor) in enumerate(inputs)]
    dynamo = Text(_graph(inputs, "return ()"), "fx")
    return Document(Text(_graph(numbered, body), "fx", traced_from=lambda: dynamo))


def hlo_decoder(odd):
    """Make three blocks, each a `Dense` and a call. The odd one calls another function."""
    text = "HloModule jit_f\n\n"
    for name, op in (("soft", "tanh"), ("hard", "sign")):
        text += f"%{name} (a: f32[4,4]) -> f32[4,4] {{\n  %a.{name} = f32[4,4] parameter(0)\n"
        text += f"  ROOT %r.{name} = f32[4,4] {op}(%a.{name})\n}}\n\n"
    text += 'ENTRY %main () -> f32[4,4] {\n  %x.0 = f32[4,4] parameter(0), metadata={op_name="x"}\n'
    for n in range(3):
        scope = f"jit(f)/Net/Block_{n}"
        weight = rf"v[\'params\'][\'Block_{n}\'][\'Dense_0\'][\'kernel\']"
        text += (
            f'  %w.{n} = f32[4,4] parameter({n + 1}), metadata={{op_name="{weight}"}}\n'
            f'  %d.{n} = f32[4,4] dot(%x.{n}, %w.{n}), metadata={{op_name="{scope}/Dense_0/dot_general"}}\n'
            f"  %x.{n + 1} = f32[4,4] call(%d.{n}), to_apply=%{'hard' if n == odd else 'soft'}"
            f', metadata={{op_name="{scope}/jit(act)"}}\n'
        )
    return Document(Text(text + "  ROOT %out = f32[4,4] copy(%x.3)\n}\n", "hlo"))
