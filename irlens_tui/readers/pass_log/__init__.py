"""Reads the logs in which MLIR and LLVM print their IR before or after each pass.

While the log is scanned, `index` finds the headers and the `landmarks` under each, without parsing any IR.
`scan` then divides the dumps into compilations. When a compilation is opened, `steps` pairs its dumps into
passes, and `mlir_neighbours` and `llvm_neighbours` find the other side of each diff. The IR itself is cut out
by `mlir_text` and `llvm_text`, once a step is looked at.
"""
