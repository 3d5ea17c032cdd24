"""Project-wide renames of name families, in Python, C++ and text."""
