"""Saying which radio system a signal belongs to."""
