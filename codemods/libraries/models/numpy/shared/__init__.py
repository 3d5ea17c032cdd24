"""NumPy's API by family, for any library that follows it. Each module has `register(dialect)`."""
