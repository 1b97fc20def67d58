"""Keeping a workspace: installing the guard, saving, syncing, and handling secrets."""
