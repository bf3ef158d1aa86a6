"""LLVM IR, and the form that its code generator prints."""
