"""Tests of the families that cannot be counted, by likelihood ratios on the observed-data likelihood."""
