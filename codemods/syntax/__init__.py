"""Scopes, name resolution and argument binding."""
