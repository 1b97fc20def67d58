"""Three-way merges: Markdown by statement, JSON by key, JSON Lines by line."""
