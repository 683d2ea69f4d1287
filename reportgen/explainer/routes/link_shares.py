"""Carrying shares from the margins to the output, through a link.

Each margin's shares are multiplied by the link's mean gradient along the line from the starting margins to the row's.
The products add up to the change in the output.
"""

import numpy as np
from scipy.special import softmax

from reportgen.arrays import Floats
from reportgen.models.links import JointLink
from reportgen.models.tree_model import Link

# Within a panel no margin gains more than this on another, so the rule below is exact to rounding.
_PANEL_SPAN = 4.0
_RULE = np.polynomial.legendre.leggauss(16)
_NEGLIGIBLE_LEAD = 50.0
_NO_MOVE = 1e-12


def mean_gradient(link: Link, start: Floats, margins: Floats, output: int) -> Floats:
    """Rows by margins."""
    if isinstance(link, JointLink):
        return _slopes_in_turn(link, start, margins, output)
    if link.before_softmax is not None:
        inner = Link(link.scale, link.before_softmax)
        slopes = np.column_stack([_slope(inner, start, margins, margin) for margin in range(len(start))])
        first, last = inner(start), inner(margins)
        return _softmax_gradient(first, last - first, output) * slopes
    if link.softmax:
        return _softmax_gradient(start, margins - start, output)
    gradient = np.zeros_like(margins)
    gradient[:, output] = _slope(link, start, margins, output)
    return gradient


def _slope(link: Link, start: Floats, margins: Floats, output: int) -> Floats:
    """The secant. Where the two ends are too close for that to have any digits, they are moved apart."""
    near, far = np.tile(start, (len(margins), 1)), margins.copy()
    least = 1e-8 * max(abs(start[output]), 1.0)
    close = np.abs(far[:, output] - start[output]) < least
    near[close, output] -= least
    far[close, output] += least
    return (link(far) - link(near))[:, output] / (far - near)[:, output]


def _slopes_in_turn(link: Link, start: Floats, margins: Floats, output: int) -> Floats:
    """With no gradient to integrate, the margins move one at a time: first to last, and last to first."""
    gains = np.zeros_like(margins)
    for order in (range(len(start)), reversed(range(len(start)))):
        moved = np.tile(start, (len(margins), 1))
        before = link(start[None])[:, output]
        for margin in order:
            moved[:, margin] = margins[:, margin]
            after = link(moved)[:, output]
            gains[:, margin] += (after - before) / 2
            before = after
    change = margins - start
    return np.divide(gains, change, out=np.zeros_like(gains), where=np.abs(change) > _NO_MOVE)


def _softmax_gradient(start: Floats, change: Floats, output: int, levels_left: int = 64) -> Floats:
    """Gauss-Legendre along each row's line, halving those on which the probabilities can turn too quickly."""
    start = np.broadcast_to(start, change.shape)
    lead = start - start[:, [output]]
    least_lead = np.minimum(lead, lead + change - change[:, [output]])
    most_lead = np.maximum(lead, lead + change - change[:, [output]])
    most_lead[:, output] = -np.inf
    settled = (least_lead.max(axis=1) > _NEGLIGIBLE_LEAD) | (most_lead.max(axis=1) < -_NEGLIGIBLE_LEAD)
    long = (np.ptp(change, axis=1) > _PANEL_SPAN) & ~settled & (levels_left > 0)
    gradient = np.zeros(change.shape)
    if long.any():
        half = change[long] / 2
        halves = [
            _softmax_gradient(first, half, output, levels_left - 1) for first in (start[long], start[long] + half)
        ]
        gradient[long] = (halves[0] + halves[1]) / 2
    points, weights = _RULE
    start, change, total = start[~long], change[~long], gradient[~long]
    for point, weight in zip((points + 1) / 2, weights / 2, strict=True):
        probabilities = softmax(start + point * change, axis=1)
        own = weight * probabilities[:, output]
        total -= own[:, None] * probabilities
        total[:, output] += own
    gradient[~long] = total
    return gradient
