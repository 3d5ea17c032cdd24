"""Rule files and settings, as typed and validated values."""
