"""The one diagnosis of a workspace. Start at `diagnosis.diagnose`."""
