"""The numbers behind a report, for any model."""

from reportgen.explainer.explainer import Explainer
from reportgen.explainer.results import Contributions, Interaction

__all__ = ["Contributions", "Explainer", "Interaction"]
