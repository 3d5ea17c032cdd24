"""Dimensions, shapes, dtypes, the inference context and one shape function per op."""
