"""Cutwise in the terms of other libraries."""
