"""What deserves attention in a trace. `search.py` answers; `registry.py` lists who looks."""
