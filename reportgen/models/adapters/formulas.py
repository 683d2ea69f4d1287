"""What a patsy or formulaic formula reads, and the faults that both let pass in silence."""

import ast
import re
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.frames import library_of
from reportgen.errors import InputError, quoted

_TRIAL_ROWS = 256


class Feature(NamedTuple):
    """A column of the design matrix."""

    term: str
    columns: frozenset[str]  # those that it is computed from


def features_of(spec: Any, columns: Container[str] = ()) -> list[Feature]:
    """Patsy does not record which of a term's names came from the data, so it needs the `columns` that could have."""
    if library_of(spec) == "patsy":
        return [
            Feature(term.name(), frozenset(name for name in _patsy_names(term) if name in columns))
            for term, span in spec.term_slices.items()
            for _ in range(span.stop - span.start)
        ]
    return [
        Feature(str(term), frozenset(_formulaic_names(term, spec.term_variables[term])))
        for term, _, made in spec.structure
        for _ in made
    ]


def levels_of(spec: Any) -> dict[str, tuple[Any, ...]]:
    """The levels of each column that enters as a category, as `name` or as `C(name, ...)`."""
    if library_of(spec) == "patsy":
        factors = {factor.name(): info.categories for factor, info in spec.factor_infos.items()}
    else:
        factors = {code: state.get("categories") for code, (_, state) in spec.encoder_state.items()}
    return {_bare_column(code): tuple(levels) for code, levels in factors.items() if levels is not None}


def positions(features: Iterable[Feature], columns: Iterable[Any]) -> Ints:
    """For each feature, the position of its one column, or -1."""
    place = {str(name): position for position, name in enumerate(columns)}
    return np.array([place[min(one.columns)] if len(one.columns) == 1 else -1 for one in features], np.intp)


def trial_rows(table: Any) -> Any:
    return table[:: max(len(table) // _TRIAL_ROWS, 1)]


def require_row_wise(design: Callable[[pd.DataFrame], Floats], rows: pd.DataFrame, terms: Sequence[str]) -> None:
    """A term such as I(x - x.mean()) is worked out afresh on whichever rows come together, so it is never right."""
    rows = trial_rows(rows).reset_index(drop=True)
    together = design(rows)
    for part in (rows.iloc[1::3], rows.iloc[-1:]):
        alone = design(part.reset_index(drop=True)) if len(part) else together[:0]
        agrees = np.isclose(alone, together[part.index], rtol=1e-6, atol=1e-9, equal_nan=True).all(axis=0)
        if not agrees.all():
            raise InputError(
                f"The formula's term {quoted([terms[agrees.argmin()]])} depends on the other rows that are scored "
                "with it, so the model's predictions on new rows are wrong. Refit with center() or scale(), which "
                "remember the training rows, or with a column that you compute beforehand."
            )


def refuse_gaps(predictions: Any, rows: Any) -> Any:
    """These libraries give NaN for a row with a missing value, where scikit-learn's linear models raise an error."""
    unscored = np.isnan(predictions).reshape(len(predictions), -1).any(axis=1)
    if unscored.any():
        gaps = pd.DataFrame(rows)[unscored].isna().any()
        if gaps.any():
            raise ValueError(f"it gives NaN where {quoted(gaps.index[gaps])} is missing")
    return predictions


def _patsy_names(term: Any) -> Iterable[str]:
    for factor in term.factors:
        nodes = list(ast.walk(ast.parse(factor.name().strip(), mode="eval")))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        functions = [call.func for call in calls]  # a column may be called C or I
        yield from (node.id for node in nodes if isinstance(node, ast.Name) and node not in functions)
        yield from (name for call in calls if (name := _quoted_name(call)))


def _formulaic_names(term: Any, variables: Iterable[Any]) -> Iterable[str]:
    codes = [factor.expr for factor in term.factors]
    yield from (name for code in codes for _, name in re.findall(r"""\bQ\((["'])(.+?)\1\)""", code))
    for variable in variables:
        # A dot may be part of a name, or come before a method.
        if any(code == variable or f"`{variable}`" in code for code in codes):
            yield str(variable)
        elif variable.source == "data":
            yield str(variable.root)


def _quoted_name(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
            return name
    return None


def _bare_column(code: str) -> str:
    """The column that a factor holds as it is. For any other factor, its code."""
    if code.startswith("C(`"):
        return code.split("`")[1]
    try:
        node = ast.parse(code.strip(), mode="eval").body
    except SyntaxError:  # formulaic keeps a name with spaces in it unquoted
        return code
    match node:
        case ast.Call(func=ast.Name(id="C"), args=[first, *_]):
            node = first
    return node.id if isinstance(node, ast.Name) else _quoted_name(node) or code
