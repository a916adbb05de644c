"""Checking an installation. Only the standard library is imported here, because anything else may be what is broken."""
