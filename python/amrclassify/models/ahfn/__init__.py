"""The Adaptive Holistic Fusion Network. Equation numbers are the paper's; features are (n, nodes, channels)."""

from amrclassify.models.ahfn.network import Ahfn

__all__ = ["Ahfn"]
