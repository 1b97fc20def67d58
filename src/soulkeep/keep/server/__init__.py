"""Guarding the branches of a bare repository."""
