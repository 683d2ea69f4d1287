"""Takes a model's wrappers off, in whatever order they were put on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sklearn import ensemble, multiclass, multioutput
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from reportgen.errors import InputError
from reportgen.models.adapters import Adapter, adapter_for
from reportgen.models.adapters.mlflow import MLflow
from reportgen.models.adapters.mlflow.signature import Signed

BaseSearchCV: Any = GridSearchCV.__base__  # which has no public name
THRESHOLD_WRAPPERS = (FixedThresholdClassifier, TunedThresholdClassifierCV)
_COMMITTEES = (
    ensemble.VotingClassifier,
    ensemble.VotingRegressor,
    ensemble.StackingClassifier,
    ensemble.StackingRegressor,
    multiclass.OneVsRestClassifier,
    multiclass.OneVsOneClassifier,
    multioutput.MultiOutputRegressor,
)


@dataclass(frozen=True, eq=False)
class Layers:
    steps: tuple[Any, ...]  # the transformers that rows pass through, in order
    estimator: Any
    wrappers: tuple[Any, ...]  # outermost first
    outline: tuple[Any, ...]  # wrappers and steps in the order met, then the estimator
    adapter: Adapter  # the estimator's
    signature: tuple[str, ...] = ()  # the columns in the order in which MLflow would hand them over


def unwrap(fitted: Any) -> Layers:
    """Of a calibrator that averages several models, this follows the first."""
    fitted, signature = unpack(fitted)
    steps: list[Any] = []
    wrappers, outline = [], []
    while (inner := _inside(fitted)) is not None:
        wrappers.append(fitted)
        if isinstance(fitted, Pipeline):
            own = [part for _, step in fitted.steps[:-1] for part in flatten(step)]
            steps += own
            outline += own
        else:
            steps += [fitted] if isinstance(fitted, RFE) else []
            outline.append(fitted)
        fitted = inner
    adapter = adapter_for(fitted)
    if not adapter.is_fitted(fitted):
        raise _unfitted(fitted)
    return Layers(tuple(steps), fitted, tuple(wrappers), (*outline, fitted), adapter, signature)


def unpack(model: Any) -> tuple[Any, tuple[str, ...]]:
    """The model out of any MLflow wrapper that adds nothing to it, and the columns that its signature names."""
    if isinstance(adapter := adapter_for(model), MLflow):
        model = adapter.unpacked(model) or model
    return (model.model, model.columns) if isinstance(model, Signed) else (model, ())


def with_signature(fitted: Any, columns: tuple[str, ...]) -> Any:
    """The reverse of `unpack`."""
    return Signed(fitted, columns) if columns else fitted


def flatten(step: Any) -> Iterator[Any]:
    """The transformers within a pipeline step. Samplers, which act only in training, have no `transform`."""
    if _is_frozen(step):
        yield from flatten(step.estimator)
    elif isinstance(step, Pipeline):
        for _, part in step.steps:
            yield from flatten(part)
    elif hasattr(step, "transform"):
        yield step


def only_passes_on(wrapper: Any) -> bool:
    """Whether the wrapper gives its estimator's answer as it is."""
    return not isinstance(wrapper, (CalibratedClassifierCV, TransformedTargetRegressor))


def members(estimator: Any) -> list[Any]:
    """The fitted models to which a vote, a stack or the like hands all its columns."""
    return list(getattr(estimator, "estimators_", ())) if isinstance(estimator, _COMMITTEES) else []


def every_part(layers: Layers) -> Iterator[Any]:
    """The wrappers, steps and estimator, and those of each of its members."""
    yield from layers.outline
    for member in members(layers.estimator):
        yield from every_part(unwrap(member))


def _inside(model: Any) -> Any:
    # By type, not by attribute: a forest's own `estimator` is a template, and FrozenEstimator forwards everything.
    try:
        match model:
            case _ if _is_frozen(model):
                return model.estimator
            case Pipeline():
                return model.steps[-1][1]
            case BaseSearchCV() if hasattr(model, "cv_results_") and not model.refit:
                raise InputError("The search was run with refit=False, so it holds no model. Fit one and pass that.")
            case BaseSearchCV():
                return model.best_estimator_
            case FixedThresholdClassifier():
                return getattr(model, "estimator_", model.estimator)
            case TunedThresholdClassifierCV() | RFE():
                return model.estimator_
            case TransformedTargetRegressor():
                return model.regressor_
            case CalibratedClassifierCV():
                return model.calibrated_classifiers_[0].estimator
    except AttributeError:
        raise _unfitted(model) from None
    return None


def _is_frozen(model: Any) -> bool:
    """By name, as scikit-learn 1.5 has no such class to import."""
    return any(
        kind.__name__ == "FrozenEstimator" and kind.__module__.startswith("sklearn.") for kind in type(model).__mro__
    )


def _unfitted(model: Any) -> InputError:
    return InputError(f"The {type(model).__name__} is not fitted. Call its fit method first, or pass the fitted model.")
