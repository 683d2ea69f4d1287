"""Ratios of adverse rates against a reference that has few adverse outcomes, or none."""

import numpy as np
import pandas as pd

from reportgen import Context, Figure
from reportgen_plugins.fairness import Fairness


def review(tops):
    """Each group's 2,000 scores run evenly from 0 to its top, and 100 or more is adverse."""
    scores = np.concatenate([(np.arange(2000) + 0.5) / 2000 * top for top in tops.values()])
    X = pd.DataFrame({"score": scores, "g": np.repeat(list(tops), 2000)})
    use = {"protected": ["g"], "predictions": "score", "adverse": "high", "threshold": 100}
    return Fairness().section(Context(None, X, pd.Series(scores, name="y"), config={"use": use}))


def chart(result):
    return next(block for block in result.blocks if isinstance(block, Figure))


def test_a_reference_with_no_adverse_outcome_hides_no_other_ratio():
    result = review({"a": 10, "b": 100 / 0.98, "c": 100 / 0.9})
    message = result.findings[0].message
    assert "Against b, where 2.0% get the adverse outcome, the ratio of adverse rates is 5.00 (" in message
    assert "a ratio of adverse rates of at least" in message and "∞" not in message
    assert "and for b, 51." in message
    figure, n_cutoffs = chart(result), len(chart(result).data)
    assert figure.draw.keywords == {"measure": "ratio", "limit": 0.8}
    assert f"impact ratio for g, c against a lies from {figure.data['ratio'].min():.2f} to" in figure.alt
    assert f"At {n_cutoffs} of {n_cutoffs} cut-offs, no row of a gets the adverse outcome" in figure.note


def test_with_no_third_group_there_is_no_next_reference():
    assert "Against" not in review({"a": 10, "c": 100 / 0.9}).findings[0].message


def test_a_curve_that_lacks_a_few_cut_offs_says_so():
    figure = chart(review({"a": 100 / 0.96, "c": 100 / 0.88}))
    lacking = figure.data["adverse_ratio"].isna().sum()
    assert (figure.draw.keywords["measure"], lacking > 0) == ("adverse_ratio", True)
    assert f"At {lacking} of {len(figure.data)} cut-offs" in figure.alt


def test_the_highest_ratio_of_adverse_rates_is_given_beside_the_lesser():
    message = review({"a": 100 / 0.95, "b": 100 / 0.6, "c": 100 / 0.85}).findings[0].message
    assert "against a: c, with 3.00 (" in message and "For b, that ratio is 8.00 (" in message


def test_an_adverse_class_called_low_is_not_taken_for_a_low_amount():
    X = pd.DataFrame({"p": np.repeat([0.1, 0.3], 200) + np.tile(np.linspace(0, 0.05, 200), 2)})
    X["g"] = np.repeat(["safe", "risky"], 200)
    y = pd.Series(np.where(np.arange(400) % np.repeat([10, 3], 200), "high", "low"), name="grade")
    use = {"protected": ["g"], "predictions": "p", "adverse": "low", "threshold": 0.9}
    result = Fairness().section(Context(None, X, y, config={"use": use}))
    assert "g, risky against safe" in chart(result).caption
