"""Machine code for GPUs: PTX, SASS and AMDGCN."""
