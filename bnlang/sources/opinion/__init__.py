"""Another net as a source."""
