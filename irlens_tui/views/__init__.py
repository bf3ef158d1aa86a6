"""A module for each thing that can be asked of a workspace. Each answers with a table or sections."""
