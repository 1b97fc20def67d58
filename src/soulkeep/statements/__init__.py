"""Markdown as statements: the block tree, and how two versions compare and merge."""
