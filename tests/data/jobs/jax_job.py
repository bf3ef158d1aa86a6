"""Compiles one function, after assigning XLA_FLAGS in Python. Its arguments are more flags."""

import os
import sys

import jax

os.environ["XLA_FLAGS"] = " ".join(["--xla_force_host_platform_device_count=2", *sys.argv[1:]])


@jax.jit
def scaled(x):
    return jax.numpy.tanh(x * 2) * 1


print(jax.device_count(), scaled(1.0))
