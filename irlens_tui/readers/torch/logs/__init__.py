"""What TORCH_LOGS prints to stderr."""
