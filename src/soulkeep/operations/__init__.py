"""What changes a repository: install, save, sync, restore, approve and secrets."""
