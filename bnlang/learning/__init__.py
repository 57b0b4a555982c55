"""Fitting every table of a net to cases, with the expert's numbers as the prior."""
