"""A module for each rule about a compiled kernel. Its `check` yields faults; docs/findings.md explains it."""
