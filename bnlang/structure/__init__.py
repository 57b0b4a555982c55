"""The best net near the expert's: a Bayesian score for each family, and a search over links."""
