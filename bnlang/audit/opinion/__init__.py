"""The net against another net."""
