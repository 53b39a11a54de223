"""Pictures of solvers and models. Each draws on the Matplotlib axes you pass, or on new ones.

Labels from your data appear exactly as typed, never as Matplotlib's math.
"""

from .canvas import save
from .components import biplot, component_images, overview, scores, scree
from .solvers import animation, convergence, unit_circle

__all__ = [
    "animation",
    "biplot",
    "component_images",
    "convergence",
    "overview",
    "save",
    "scores",
    "scree",
    "unit_circle",
]
