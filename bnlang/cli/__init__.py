"""The command line: arguments and rendering."""

import gc

# Imports and parsing make many objects and little garbage. Set here, it holds while Typer is imported too.
gc.set_threshold(100_000)
