"""Writes small TORCH_TRACE logs."""

import hashlib
import json

FRAME = {"frame_id": 0, "frame_compile_id": 0, "attempt": 0}


def header(envelope):
    return f"V1225 05:16:11.511000 42 torch/x.py:1] {json.dumps(envelope)}\n"


def record(name, payload, context=FRAME, **more):
    digest = hashlib.md5(payload.encode()).hexdigest()
    envelope = {"artifact": {"name": name, "encoding": "string"}, **context, **more, "has_payload": digest}
    return header(envelope) + "\t" + payload.replace("\n", "\n\t") + "\n"


def graph(*ops):
    body = "".join(f'        n{at}: "f32[2]" = torch.ops.aten.{op}.default(x)\n' for at, op in enumerate(ops))
    return f"class M(torch.nn.Module):\n    def forward(self, x):\n{body}        return (x,)\n"
