"""The panes around the viewer, and their layout."""
