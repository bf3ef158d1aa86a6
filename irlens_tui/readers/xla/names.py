"""The patterns that XLA's file names start with."""

import re

PREFIX = r"(?:(?P<timestamp>\d{1,20})\.)?module_(?P<module_id>\d{4,9})\."
"""The timestamp, if any, and the module's id: `module_0003.` or `1712345678.module_0003.`."""
MODULE_FILE = re.compile(PREFIX)
SHARDY_FILE = re.compile(r"(\d{2,9})\.([^/]+)\.mlir")
"""A stage of the sharding pass, in `shardy/<module>/`: `00.input_module.mlir`."""
UNNUMBERED_LOGS = (".canonicalize-cse.txt", ".xtile-to-triton.txt", ".triton-to-llvm.txt")
"""A Triton fusion's pass logs lack the module's id: `jit_f.fusion_4.triton-to-llvm.txt`."""
