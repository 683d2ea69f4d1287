"""What a plugin needs to teach reportgen a model library."""

from reportgen.kernels.ensemble import LEAF, Tree
from reportgen.models.adapters import Adapter, using
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.adapters.parts import LinearPredictor, Reading
from reportgen.models.features import Features, Levels
from reportgen.models.links import LOG, LOG_ODDS, PREDICTION, PROBABILITY, SOFTMAX
from reportgen.models.objective import Objective
from reportgen.models.schema import Expected
from reportgen.models.tree_model import Link, Unreadable

__all__ = [
    "LEAF",
    "LOG",
    "LOG_ODDS",
    "PREDICTION",
    "PROBABILITY",
    "SOFTMAX",
    "Adapter",
    "Expected",
    "Features",
    "Levels",
    "LinearPredictor",
    "Link",
    "LoadedModel",
    "Objective",
    "Reading",
    "Tree",
    "Unreadable",
    "using",
]
