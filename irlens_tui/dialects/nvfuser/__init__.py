"""nvFuser's fusion IR, kernel IR and drawings."""
