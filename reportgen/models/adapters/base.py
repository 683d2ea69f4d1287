"""What reportgen asks of a model library. The defaults suit plain functions and scikit-learn's conventions."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.errors import InputError
from reportgen.models.adapters.contract import hold_to_interface
from reportgen.models.adapters.loading import LoadedModel
from reportgen.models.adapters.parts import LinearPredictor, Reading
from reportgen.models.objective import Objective
from reportgen.models.schema import Expected
from reportgen.models.tree_model import Unreadable

NOT_RECORDED = "not recorded"  # a main setting that a model has lost
# By the names that scikit-learn's conventions give them.
_MAIN_SETTINGS = (
    *("n_estimators", "max_rounds", "outer_bags", "interactions", "hidden_layer_sizes", "n_neighbors", "kernel"),
    *("max_depth", "max_leaf_nodes", "max_leaves", "min_samples_leaf", "learning_rate", "learning_rate_init"),
    *("subsample", "max_features", "family", "link", "penalty", "C", "alpha", "l1_ratio", "l2_regularization"),
    *("reg_alpha", "reg_lambda", "ccp_alpha", "gamma", "class_weight"),
)


class Adapter:
    """Teaches reportgen one library. `estimator` is the fitted object, out of any pipeline or wrapper."""

    package: ClassVar[str] = ""  # the name under which the library is imported
    library: ClassVar[str] = ""  # its name in a report
    file_format: ClassVar[str] = ""  # that which `load` reads, as a message names it
    recodes_levels: ClassVar[bool] = (
        False  # it maps a category's levels to its own codes, even if it does not list them
    )
    hides_classes: ClassVar[bool] = False  # its classifiers list no classes, so they are told by what `predict` gives
    offset_replaces_intercept: ClassVar[bool] = False  # if not, it is added to it
    tolerances: ClassVar[tuple[float, ...]] = (1e-9,)  # how closely its trees must match, the strictest first
    tree_word: ClassVar[str] = "tree"  # what a report counts: "term", if each tree only stands for one

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.__module__.startswith("reportgen."):
            hold_to_interface(cls, Adapter)

    def handles(self, estimator: Any) -> bool:
        """By default, whether the object's class or one that it extends comes from `package`."""
        return any(kind.__module__.partition(".")[0] == self.package for kind in type(estimator).__mro__)

    def package_of(self, estimator: Any) -> str:
        """The package that the report names, with its version."""
        return self.package or type(estimator).__module__.partition(".")[0]

    def name_of(self, estimator: Any) -> str:
        """What the report calls it."""
        is_function = inspect.isroutine(estimator)
        return estimator.__name__.replace("<lambda>", "function") if is_function else type(estimator).__name__

    def is_fitted(self, estimator: Any) -> bool:
        return True

    # What it takes

    def input_columns(self, estimator: Any) -> tuple[list[str] | None, int | None]:
        """The names and the number of its columns, each None if it does not say."""
        names = getattr(estimator, "feature_names_in_", None)
        return (None, getattr(estimator, "n_features_in_", None)) if names is None else (list(names), len(names))

    def unread_columns(self, estimator: Any) -> set[str]:
        """Those of its columns that it never reads, which are left out where the rows have names."""
        return set()

    def constant_column(self, estimator: Any) -> int | None:
        """The position of a column of ones that the rows may hold or lack. `input_columns` leaves it out."""
        return None

    def column_sources(self, estimator: Any, width: int) -> Ints | None:
        """For a pipeline's step with `width` input columns: the position of each output's one input, or -1."""
        return None

    def stored_name(self, name: str) -> str:
        """A column's name as the library would have stored it."""
        return name

    def expected(self, estimator: Any) -> dict[int, Expected] | None:
        """What each column that is not a plain number must hold, by position. None if nothing is known."""
        return None

    def fewest_levels(self, estimator: Any) -> dict[str, int]:
        """For each category whose levels it does not record, the number that its codes imply."""
        return {}

    def for_many_calls(self, estimator: Any, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows in the column types that the estimator takes quickest."""
        return rows

    # What it gives

    def classes(self, estimator: Any) -> Sequence[Any]:
        """A classifier's labels, in the order of its probabilities. Empty for any other model."""
        labels = getattr(estimator, "classes_", None)
        return () if labels is None else labels

    def held_estimators(self, estimator: Any) -> Sequence[Any]:
        """Where it hides its classes: the fitted models inside it, which may list them."""
        return ()

    def is_multilabel(self, estimator: Any) -> bool:
        return False

    def objective(self, estimator: Any) -> Objective:
        if hasattr(estimator, "predict_survival_function"):
            return Objective(estimand="hazard")
        return Objective()

    def predict(self, estimator: Any, data: Any) -> Any:
        """A probability for each class or for the second of two, or else predictions in the target's units."""
        return getattr(estimator, "predict_proba", getattr(estimator, "predict", estimator))(data)

    def predict_with_offset(self, estimator: Any, data: Any, offset: Floats) -> Any:
        """`predict`, with each row's offset added on the raw scale."""
        return getattr(estimator, "predict_proba", getattr(estimator, "predict", estimator))(data, offset=offset)

    def needs_offset(self, estimator: Any) -> bool:
        """Whether it records that it was fitted with an offset or an exposure."""
        return False

    def check_predictions(self, estimator: Any, data: Any) -> None:
        """Raises InputError if its predictions would be wrong without a word. It is asked once, with the rows."""

    def decide(self, estimator: Any, data: Any) -> Any:
        """The class that a classifier decides on for each row, if it `predicts_labels`."""
        return estimator.predict(data)

    def gives_probabilities(self, estimator: Any) -> bool:
        """Whether a classifier has more to give than its decisions."""
        return hasattr(estimator, "predict_proba") or not self.predicts_labels(estimator)

    def predicts_labels(self, estimator: Any) -> bool:
        """Whether a classifier's own `predict` gives the class that it decides on."""
        return hasattr(estimator, "predict")

    def decision_threshold(self, estimator: Any) -> float | None:
        """The value of `predict` from which a binary classifier decides for its second class, if it has its own."""
        return None

    # What it is

    def parameters(self, estimator: Any) -> dict[str, tuple[Any, Any]]:
        """Each setting's value and its default, by name."""
        if not hasattr(estimator, "get_params"):
            return {}
        defaults = {
            name: parameter.default
            for kind in reversed(type(estimator).__mro__[:-1])
            for name, parameter in inspect.signature(kind.__init__).parameters.items()  # type: ignore[misc]
        }
        return {name: (value, defaults.get(name)) for name, value in estimator.get_params(deep=False).items()}

    def main_settings(self, estimator: Any) -> dict[str, Any]:
        """Those that a reviewer asks for first, also where they are the defaults: size, rate and regularisation."""
        settings = self.parameters(estimator)
        return {name: settings[name][0] for name in _MAIN_SETTINGS if name in settings}

    def state(self, estimator: Any) -> str | None:
        """Text for the fingerprint that settles every prediction, and is the same in any process and file format.

        With None, the fingerprint takes in the model's predictions.
        """
        return None

    def read_trees(self, estimator: Any, data: Any) -> Reading:
        """The estimator as a sum of trees. `data` is a few rows of its input. Raises `Unreadable` with the reason."""
        raise Unreadable("The model is not a sum of trees that can be read.")

    def read_linear(self, estimator: Any, data: Any) -> LinearPredictor | None:
        """The estimator as a weighted sum of features behind a link, or None if it is not one."""
        return None

    # Its files

    def recognises(self, start: bytes) -> bool:
        """Whether a file that starts with these bytes is one for `load`."""
        return False

    def load(self, path: Path, allow_types: Sequence[str]) -> LoadedModel:
        """The file may have come from anyone, so it must run no code but that of the types that the user allows."""
        raise NotImplementedError

    def saved_by(self, content: bytes) -> str | None:
        """The version of the library that a file records, also if it is a pickle."""
        return None

    def check(self, part: Any, width: int) -> None:
        """Raises ValueError if an object from a file, which will be given `width` columns, is unsafe to call."""

    def lost_labels(self, estimator: Any) -> int:
        """How many class labels its file did not keep. It takes them back as `classes_`."""
        return 0

    def with_missing(self, estimator: Any, missing: float) -> Any:
        """A copy that takes this number for a gap, where its file does not keep that setting."""
        raise InputError("--model-missing, or missing under [model], is for an XGBoost model. Leave it out.")
