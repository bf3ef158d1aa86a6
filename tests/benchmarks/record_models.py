"""Records the compiles of small real models, for `tests.benchmarks.lineage` and some of the benchmarks.

    python record_models.py FOLDER [llama gpt2 t5 llama32 llama32-edited llama32-gelu flax iree zlib]

The Python must have torch, transformers, JAX, flax and IREE. `zlib` needs clang and Debian's zlib1g-dev.
"""

import os
import subprocess
import sys
from pathlib import Path

ZLIB_EXAMPLES = Path("/usr/share/doc/zlib1g-dev/examples")


def transformers_model(name):
    import transformers as hf

    if name == "gpt2":
        return hf.GPT2Model(hf.GPT2Config(vocab_size=64, n_embd=16, n_layer=2, n_head=2, use_cache=False))
    if name == "t5":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
        return hf.T5EncoderModel(hf.T5Config(vocab_size=64, use_cache=False, **sizes))
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    layers = 32 if name.startswith("llama32") else 2
    sizes["rms_norm_eps"] = 1e-5 if name.endswith("-edited") else 1e-6
    sizes["hidden_act"] = "gelu" if name.endswith("-gelu") else "silu"
    return hf.LlamaModel(hf.LlamaConfig(vocab_size=64, num_hidden_layers=layers, use_cache=False, **sizes))


def record_torch(folder, name):
    os.environ["TORCH_TRACE"] = str(folder / name)
    os.environ["TORCHINDUCTOR_FORCE_DISABLE_CACHES"] = "1"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    os.environ["INDUCTOR_PROVENANCE"] = "1"
    import torch
    from torch._inductor import async_compile, config

    # Only the graphs matter here, so the C++ kernels are neither compiled nor run.
    config.cpp.vec_isa_ok = False
    async_compile.AsyncCompile.cpp_pybinding = lambda *_: lambda *_: None
    with torch.no_grad():
        torch.compile(transformers_model(name).eval())(torch.randint(64, (2, 8)))


def flax_step(layers):
    import flax.linen as nn
    import jax
    import jax.numpy as jnp

    class Encoder(nn.Module):
        @nn.compact
        def __call__(self, x):
            for _ in range(layers):
                x = x + nn.MultiHeadDotProductAttention(num_heads=2)(nn.LayerNorm()(x))
                x = x + nn.Dense(16)(nn.gelu(nn.Dense(32)(nn.RMSNorm()(x))))
            return jnp.mean(x * x)

    x = jax.ShapeDtypeStruct((2, 8, 16), jnp.float32)
    model = Encoder()
    return model.apply, jax.eval_shape(model.init, jax.random.key(0), x), x


def record_flax(folder):
    every_pass = "--xla_dump_hlo_pass_re=.* --xla_dump_hlo_module_re=apply"
    os.environ["XLA_FLAGS"] = f"--xla_dump_to={folder / 'flax'} {every_pass}"
    import jax

    apply, parameters, x = flax_step(layers=2)
    jax.jit(jax.value_and_grad(apply)).lower(parameters, x).compile()


def record_iree(folder):
    """Compile a model whose text has no locations, so that each op's location is its own line there."""
    import jax

    apply, parameters, x = flax_step(layers=2)
    (folder / "encoder.mlir").write_text(jax.jit(apply).lower(parameters, x).as_text())
    command = [Path(sys.executable).with_name("iree-compile"), "encoder.mlir", "-o", os.devnull]
    command += ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    command += ["--compile-to=flow", "--mlir-disable-threading", "--mlir-print-debuginfo"]
    command += ["--mlir-print-ir-after-all", "--mlir-print-ir-after-change"]
    with open(folder / "iree.log", "w") as log:
        subprocess.run(command, cwd=folder, stderr=log, check=True)


def record_zlib(folder):
    for source in ("enough", "gznorm"):
        command = ["clang", "-O2", "-gline-tables-only", "-S", "-emit-llvm", "-o", os.devnull, "-w"]
        command += ["-mllvm", "-print-changed", "-mllvm", "-print-module-scope", f"{source}.c"]
        with open(folder / f"{source}.log", "w") as log:
            subprocess.run(command, cwd=ZLIB_EXAMPLES, stderr=log, check=True)


def main():
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    names = sys.argv[2:] or ["llama", "gpt2", "t5", "flax", "iree", "zlib"]
    if len(names) > 1:  # Each producer reads its settings once, as it starts.
        for name in names:
            subprocess.run([sys.executable, __file__, folder, name], check=True)
    elif recorder := {"flax": record_flax, "iree": record_iree, "zlib": record_zlib}.get(names[0]):
        recorder(folder)
    else:
        record_torch(folder, names[0])


if __name__ == "__main__":
    main()
