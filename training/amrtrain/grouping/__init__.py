"""Fitting the network that tells whether two lobes of a spectrum are one transmitter."""
