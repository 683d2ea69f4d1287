"""Work that several sections need. Each function runs once for a report, whichever sections ask for it."""

from reportgen.data.cycles import Cycle, DateReading
from reportgen.data.entities import LikelyEntity
from reportgen.host.context import memoised
from reportgen.host.impossible import ImpossiblePredictions
from reportgen.host.overlap import RowOverlap, row_overlap
from reportgen.shared.drivers import (
    Explained,
    columns_that_matter,
    explained,
    importance,
    importance_metric,
    importance_repeats,
    importance_rows,
    importance_sample,
    influence,
    leading,
    unvarying,
)
from reportgen.shared.inputs import are_ordered, associations, date_reading, offset_input, sparse_columns
from reportgen.shared.predicted import (
    codes_among_scores,
    decisions,
    own_predictions,
    own_predictions_all,
    prediction_spread,
    predictions,
    predictions_all,
    predictions_train,
    scored,
    selected,
    selection_scores,
    squared_errors,
)
from reportgen.shared.samples import Sample, representative_rows, with_rare_outcomes
from reportgen.shared.training import likely_entity, memorised_share, pooled_entities, repeated_rows

__all__ = [
    "Cycle",
    "DateReading",
    "Explained",
    "ImpossiblePredictions",
    "LikelyEntity",
    "RowOverlap",
    "Sample",
    "are_ordered",
    "associations",
    "codes_among_scores",
    "columns_that_matter",
    "date_reading",
    "decisions",
    "explained",
    "importance",
    "importance_metric",
    "importance_repeats",
    "importance_rows",
    "importance_sample",
    "influence",
    "leading",
    "likely_entity",
    "memoised",
    "memorised_share",
    "offset_input",
    "own_predictions",
    "own_predictions_all",
    "pooled_entities",
    "prediction_spread",
    "predictions",
    "predictions_all",
    "predictions_train",
    "repeated_rows",
    "representative_rows",
    "row_overlap",
    "scored",
    "selected",
    "selection_scores",
    "sparse_columns",
    "squared_errors",
    "unvarying",
    "with_rare_outcomes",
]
