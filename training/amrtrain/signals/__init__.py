"""Pure functions that make and distort signals. Frequencies are in cycles per sample."""
