"""Formats that are made for graphs, one a module."""
