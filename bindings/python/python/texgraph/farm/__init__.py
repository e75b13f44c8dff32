"""Bakes a graph's seeds on a Ray cluster. It is a command: `python -m texgraph.farm --help`."""
