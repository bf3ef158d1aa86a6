"""Runs a job so that it leaves a recording. Reading one is the readers' work."""
