"""Starting out: a first net from a table of cases, and a `data` block for a net whose names differ."""
