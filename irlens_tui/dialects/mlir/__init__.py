"""MLIR: Triton's ttir and ttgir, StableHLO, and any other dialect that its printer writes."""
