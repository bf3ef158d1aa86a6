"""A model as its user knows it: its modules, and what the compiler did or left undone in each."""
