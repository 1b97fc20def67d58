"""`save`: committing what passes, and keeping the rest safe."""
