"""Source to op graph, comparison of graphs, and witnesses."""
