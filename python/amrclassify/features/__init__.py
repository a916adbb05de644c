"""What the networks see of a signal."""
