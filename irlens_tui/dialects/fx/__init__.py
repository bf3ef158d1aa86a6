"""PyTorch's FX graphs."""
