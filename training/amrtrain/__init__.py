"""Synthetic signals, corpora and the trainer behind the shipped weights."""
