"""Where to look in a container, or in the whole input."""
