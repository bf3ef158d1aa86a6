"""Follows ops through the steps of a compile. Every link between two ops rests on evidence."""
