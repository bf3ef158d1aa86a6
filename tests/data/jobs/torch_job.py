"""Trains a small layer for one step, with a pass of its own and its own TORCH_LOGS."""

import os

os.environ["TORCH_LOGS"] = "recompiles,graph_breaks,dynamic"

import torch
from torch._inductor import config
from torch._inductor.custom_graph_pass import CustomGraphPass


class SinToCos(CustomGraphPass):
    def __call__(self, graph):
        for node in graph.find_nodes(op="call_function", target=torch.ops.aten.sin.default):
            node.target = torch.ops.aten.cos.default

    def uuid(self):
        return "sin to cos"


def layer(x, w):
    return (x @ w).view(4, 8).clone().sin().sum(0).softmax(0)[0]


config.post_grad_custom_post_pass = SinToCos()
torch.manual_seed(0)
loss = torch.compile(layer)(torch.randn(4, 8), torch.randn(8, 8, requires_grad=True))
loss.backward()
print(loss.item())
