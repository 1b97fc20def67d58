"""The Python API: what `soulkeep.open` returns, and the JSON form of every result."""
