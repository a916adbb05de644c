"""Measuring a signal's parameters on its own baseband."""
