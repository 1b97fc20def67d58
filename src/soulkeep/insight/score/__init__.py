"""The integrity score: 14 checks in five categories."""
