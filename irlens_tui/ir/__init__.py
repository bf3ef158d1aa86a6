"""What a program is in any language: statements, and the graph of ops and values over them."""
