"""What deserves attention in a trace. `search.py` lists the finders, and runs them."""
