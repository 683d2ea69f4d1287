"""What a model's lending decisions earn."""

from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen import Plugin, hookimpl
from reportgen.arrays import Floats
from reportgen.metrics import Metric

Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Profit(Plugin):
    """Adds the metric `profit`: what the approved loans earn, per applicant."""

    title = "Profit"

    gain: Amount
    loss: Amount
    currency: str = "EUR"

    @hookimpl
    def metrics(self) -> list[Metric]:
        def profit(bad: Floats, declined: Floats, weights: Floats) -> float:
            return float(np.average((1 - declined) * np.where(bad, -self.loss, self.gain), weights=weights))

        meaning = (
            f"An approved loan earns {self.gain:,.10g} {self.currency} if it is repaid, "
            f"and loses {self.loss:,.10g} {self.currency} if not. A declined one earns nothing."
        )
        return [
            Metric.from_function(
                profit,
                name="profit",
                label="profit per applicant",
                higher_is_better=True,
                tasks=["binary"],
                takes="decisions",
                unit=self.currency,
                meaning=meaning,
            )
        ]
