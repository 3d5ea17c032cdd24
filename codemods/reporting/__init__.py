"""Reports for terminals, machines, code hosts and browsers."""
