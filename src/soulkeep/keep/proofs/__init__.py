"""Running proofs, and the commits that carry their receipts."""
