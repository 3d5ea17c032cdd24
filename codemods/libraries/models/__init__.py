"""Models: a folder per library, and `common.py` for what the libraries share."""
