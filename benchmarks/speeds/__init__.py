"""The sections of `speed.py`."""
