"""Bringing two copies of a workspace together."""
