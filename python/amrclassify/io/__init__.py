"""Recordings in; annotations, pictures and logs out."""
