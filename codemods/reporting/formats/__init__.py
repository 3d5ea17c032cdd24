"""A module for each format that programs read. Its `render` gives the whole document."""
