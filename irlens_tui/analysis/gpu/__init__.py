"""Reads what a compiled GPU kernel does: its ttgir, its layouts and its machine code."""
