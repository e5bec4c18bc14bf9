"""Benchmarks and their items, and the readers of users' files."""
