"""Code that runs inside a library's own interpreter.

It keeps to Python 3.6 and the standard library, and imports nothing of codemods but its siblings.
"""
