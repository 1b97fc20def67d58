"""The one diagnosis of a workspace: each file's findings, and its mended text."""
