"""Graphs, sessions and their logs in SQLite or PostgreSQL. All SQL is in this package."""
