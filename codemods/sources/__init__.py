"""Files as people have them: discovery, Python code with a position map, atomic writes."""
