"""What the inspector says about a line of IR, an entry of the tree or a row of a table."""
