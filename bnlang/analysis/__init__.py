"""The one pipeline behind every front end: text to a net, its sources, the audit, and diagnostics."""

from bnlang.analysis.result import Analysis
from bnlang.analysis.sources import load, open_sources
from bnlang.analysis.workspace import Workspace

__all__ = ["Analysis", "Workspace", "load", "open_sources"]
