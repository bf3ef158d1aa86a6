"""NVIDIA's profilers: Nsight Systems and Nsight Compute."""
