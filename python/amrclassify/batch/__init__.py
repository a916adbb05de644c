"""Classifying many recordings, or a long one, in this process, in several, or on a cluster."""
