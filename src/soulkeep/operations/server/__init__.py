"""Guarding a repository that takes pushes."""
