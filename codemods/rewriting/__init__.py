"""Edits of calls and imports, made with libcst."""
