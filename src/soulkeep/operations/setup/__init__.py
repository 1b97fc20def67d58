"""Installing the guard in a workspace, checking it, and taking it out."""
