"""Writing Results: as logs, as SigMF annotations, and as pictures."""
