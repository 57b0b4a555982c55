"""Cases with empty cells or unrecorded nodes: which counts are fair, and the observed-data likelihood."""
