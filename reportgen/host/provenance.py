"""What a report was made from, so that it can be made again and checked."""

import datetime
import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from reportgen.host.context import Context
from reportgen.host.running import Outcome

_LIBRARIES = ("reportgen", "numpy", "pandas", "scikit-learn", "numba")


def report_date() -> datetime.date:
    """Today, unless SOURCE_DATE_EPOCH fixes the date."""
    if (seconds := os.environ.get("SOURCE_DATE_EPOCH", "")).isdigit():
        return datetime.datetime.fromtimestamp(int(seconds), datetime.UTC).date()
    return datetime.date.today()


def provenance(ctx: Context, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    explainer = ctx.explainer
    return {
        "date": report_date(),
        "seed": ctx.seed,
        "model": explainer.model.description,
        "task": ctx.task,
        "target": ctx.target_name,
        "output": explainer.output,
        "route": explainer.route,
        "route_reason": explainer.reason,
        "tolerance": explainer.tolerance,
        "rows": ctx.n_rows,
        "rows_set_aside": ctx.set_aside,
        "training_rows": len(ctx.X_train) if ctx.has_train else None,
        "columns": ctx.features,
        "time": ctx.time and ctx.time.name,
        "groups": ctx.groups,
        "weights": ctx.weights_name,
        "notes": list(ctx.origin.notes),
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}},
        "plugins": [
            {"name": o.entry.name, "origin": o.entry.origin, "version": o.entry.version, "options": o.entry.options}
            for o in outcomes
        ],
    }
