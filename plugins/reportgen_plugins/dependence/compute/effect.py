"""All that the section says of one charted column."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen import Context, shared
from reportgen.arrays import Floats
from reportgen.privacy import FEWEST_ROWS
from reportgen_plugins.dependence.compute.clusters import Cluster, clusters_of
from reportgen_plugins.dependence.compute.curves import IceCurves, companion, local_effects
from reportgen_plugins.dependence.compute.trends import RawTrend, raw_trend, shape_of


@dataclass(frozen=True, eq=False)
class ColumnEffect:
    curve: IceCurves
    shape: str
    clusters: list[Cluster]
    cluster_spread: float  # between their curves, over the standard deviation of the predictions
    raw: RawTrend | None
    companion: Hashable | None  # the correlated column on whose account ALE is drawn
    figure: str  # the name of its chart

    def points(self) -> pd.DataFrame:
        """The chart's numbers. All but `prediction` and `share` are changes from the average."""
        curve = self.curve
        table = {
            "value": curve.labels,
            "share": _shown_shares(curve),
            "prediction": curve.mean,
            "mean": curve.centred(curve.mean),
            "median": curve.quantile(0.5),
            "low": curve.quantile(0.1),
            "high": curve.quantile(0.9),
        }
        if self.raw:
            table["raw"] = self.raw.averages[curve.band_of]
        if self.companion is not None:
            table["ale"] = local_effects(curve)
        return pd.DataFrame(table | {cluster.letter: cluster.mean for cluster in self.clusters})


def effect_of(ctx: Context, curve: IceCurves, figure: str, n_charts: int) -> ColumnEffect:
    name = curve.column.name
    clusters, cluster_spread = clusters_of(ctx, curve)
    used = shared.leading(ctx, len(ctx.features))  # impossible values of any other column change no prediction
    return ColumnEffect(
        curve,
        shape=shape_of(ctx, curve),
        clusters=clusters,
        cluster_spread=cluster_spread,
        raw=raw_trend(ctx, curve, n_charts) if ctx.has_y and ctx.predicts.aims_at_mean else None,
        companion=companion(ctx, name, used) if curve.has_axis and not curve.cycle else None,
        figure=figure,
    )


def _shown_shares(curve: IceCurves) -> Floats:
    """Where a point has under five rows, its band's share is spread evenly over the band."""
    counts = curve.grid.counts
    band = curve.band_of
    is_thin = np.bincount(band, (counts > 0) & (counts < FEWEST_ROWS))[band] > 0
    evened = np.bincount(band, curve.shares)[band] / np.bincount(band)[band]
    evened[np.bincount(band, counts)[band] < FEWEST_ROWS] = np.nan
    return np.where(is_thin, evened, curve.shares)
