"""The figures about a whole program: memory, collectives, ranks, compiles and compile time."""
