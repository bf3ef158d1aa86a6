"""A small toolkit over Textual: panes, lists, keys and background work. It knows no trace."""
