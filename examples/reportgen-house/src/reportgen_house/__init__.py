"""A lender's additions to reportgen."""

from reportgen_house.policy import Policy
from reportgen_house.profit import Profit
from reportgen_house.waterfall import ShapWaterfall

__all__ = ["Policy", "Profit", "ShapWaterfall"]
