"""Maskwright inside inference libraries. Each module needs its host, and is imported on its own."""
