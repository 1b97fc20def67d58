"""Bringing back what was damaged or lost, by adding to history."""
