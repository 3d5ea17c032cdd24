"""Findings on the lines that a change touches, and posting them."""
