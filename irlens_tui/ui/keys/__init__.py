"""The keys that work from any pane."""
