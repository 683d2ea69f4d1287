"""What the routes share that compute margins, and reach the model's outputs through a link."""

from collections.abc import Callable, Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.explainer.routes.link_shares import mean_gradient
from reportgen.explainer.routes.route import Route, Scale
from reportgen.models.links import JointLink
from reportgen.models.tree_model import Link

_POINTS_BETWEEN_BOUNDS = 257


class MarginRoute(Route):
    """There is a margin for each output, except that a binary classifier has one: that of its second class."""

    _start_margins: Floats  # typical ones

    def __init__(self, link: Link, n_margins: int, *, binary: bool) -> None:
        self._link = link
        self._n_margins = n_margins
        self._binary = binary
        self.raw_scale = link.scale if link.function else None

    def _margin(self, output: int) -> int:
        return 0 if self._binary else output

    def _is_linked(self, scale: Scale) -> bool:
        return scale == "output" and self._link.function is not None

    def _margins_behind(self, output: int, scale: Scale) -> Sequence[int]:
        return range(self._n_margins) if self._is_linked(scale) and self._link.softmax else [self._margin(output)]

    def _outputs(self, raw: Floats, scale: Scale) -> Floats:
        """From margins to outputs, both on the last axis."""
        values = self._link(raw) if scale == "output" else raw
        if not self._binary:
            return values
        is_probability = scale == "output" or self._link.function is None
        return np.concatenate([1 - values if is_probability else -values, values], axis=-1)

    def _one_output(self, of_margin: Callable[[int], Floats], output: int, scale: Scale) -> Floats:
        """An output, from only the margins that it depends on."""
        computed = {margin: of_margin(margin) for margin in self._margins_behind(output, scale)}
        own = computed[self._margin(output)]
        if not self._is_linked(scale):
            return self._outputs(own[..., None], scale)[..., output if self._binary else 0]
        raw = np.tile(self._start_margins, (*own.shape, 1))
        for margin, values in computed.items():
            raw[..., margin] = values
        return self._outputs(raw, scale)[..., output]

    def _carried(
        self, shares_of: Callable[[int], Floats], start: Floats, ends: Callable[[], Floats], output: int, scale: Scale
    ) -> Floats:
        """Each margin's shares, rows by columns, as shares of the output. `ends` gives the rows' margins."""
        own = self._margin(output)
        values: Floats | float
        if self._is_linked(scale):
            gradient = mean_gradient(self._link, start, ends(), own)
            values = sum(gradient[:, [margin]] * shares_of(margin) for margin in self._margins_behind(output, scale))
        else:
            values = shares_of(own)
        # Subtracting from zero, unlike negating, leaves no zero with a minus sign.
        return np.asarray(0.0 - values if self._binary and output == 0 else values)

    def _base(self, start: Floats, output: int, scale: Scale) -> float:
        return float(self._outputs(start[None], scale)[0, output])

    def _output_bounds(self, lowest: Floats, highest: Floats, output: int) -> tuple[float, float]:
        """From the bounds of each margin."""
        if isinstance(self._link, JointLink):
            return 0.0, 1.0
        own = np.arange(self._n_margins) == self._margin(output)
        # A link may turn between the ends, as the square that undoes a square root does at zero.
        line = np.linspace(np.where(own, lowest, highest), np.where(own, highest, lowest), _POINTS_BETWEEN_BOUNDS)
        line = np.vstack([line, np.clip(0.0, lowest, highest)])
        with np.errstate(all="ignore"):
            outputs = self._outputs(line, "output")[:, output]
        return (-np.inf, np.inf) if np.isnan(outputs).any() else (float(outputs.min()), float(outputs.max()))
