"""The parts of the comparison. Each has a `run` that measures and prints its tables."""
