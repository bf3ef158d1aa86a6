"""A terminal browser for ML-compiler traces. Every submodule is internal."""

__version__ = "0.2.0"
__all__ = ["__version__"]
