"""Renames in Python: what each name means, which must change together, and the proof."""
