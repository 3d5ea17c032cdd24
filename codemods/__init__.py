"""Codemods for ML libraries that verify each rewrite before writing it."""
