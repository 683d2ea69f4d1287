"""A clause is computed only when what it asks was: on held-out rows, against a rival, in the right kind of report."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen import Plugin, Section, Table, hookimpl
from reportgen.host.clauses import shipped_maps
from tests.document.test_clauses import own_map
from tests.samples import Counts


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["a", "b", "c"])
    y = X["a"] + rng.normal(size=600)
    return X, y, LinearRegression().fit(X[:300], y[:300])


def clauses_of(report):
    return [clause for answered in report.to_dict()["clauses"] for clause in answered["clauses"]]


@pytest.mark.parametrize(
    ("start", "has_train", "statuses", "said"),
    [
        (300, True, ["computed"] * 3, ""),
        (288, True, ["computed"] * 3, "4.0% of the rows repeat a training row beyond chance."),
        (210, True, ["missing"] * 3, "held-out rows (30% of these repeat a training row beyond chance)"),
        (0, True, ["missing"] * 3, "held-out rows (100% of these repeat a training row beyond chance)"),
        (300, False, ["computed", "missing", "missing"], "That the rows were held out was not checked."),
    ],
)
def test_out_of_sample_needs_held_out_rows(rows, tmp_path, start, has_train, statuses, said):
    X, y, model = rows
    # The last is how the first release's maps asked for it.
    needs = [f'computed = ["counts"]\ngiven = {given}' for given in (["unseen"], ["held_out"], ["y", "train"])]
    train = {"X_train": X[:300], "y_train": y[:300]} if has_train else {}
    config = {"report": {"clauses": own_map(tmp_path, *needs)}}
    part = slice(start, start + 300)
    clauses = clauses_of(reportgen.explain(model, X[part], y[part], plugins=[Counts()], config=config, **train))
    assert [clause["status"] for clause in clauses] == statuses
    assert " ".join(clauses[0]["lacks"] + clauses[0]["caveats"]) == said


def test_out_of_fold_predictions_are_taken_on_trust(rows, tmp_path):
    X, y, model = rows
    config = {"report": {"clauses": own_map(tmp_path, 'computed = ["counts"]\ngiven = ["held_out"]')}}
    given = X.assign(guess=X["a"])
    (clause,) = clauses_of(reportgen.explain(model, given, y, predictions="guess", plugins=[Counts()], config=config))
    assert (clause["status"], clause["caveats"]) == (
        "computed",
        ["That the predictions are out of fold was not checked."],
    )


def test_a_table_can_be_asked_for_a_kind_of_row(rows, tmp_path):
    class Trials(Plugin):
        @hookimpl
        def section(self, ctx):
            return Section(
                "Tried.", [Table("t", pd.DataFrame({"kind": ["noise"], "rival": [np.nan]}))], gaps=["No more."]
            )

    tests = ["kind", "kind=noise", "rival|kind", "kind=blank", "rival|other"]
    config = {"report": {"clauses": own_map(tmp_path, *(f'computed = ["trials/t[{test}]"]' for test in tests))}}
    clauses = clauses_of(reportgen.explain(rows[2], rows[0], plugins=[Trials()], config=config))
    lacks = [["“blank” in the trials section"], ["“rival” or “other” in the trials section"]]
    assert [clause["lacks"] for clause in clauses] == [[], [], [], *lacks]
    assert clauses[0]["caveats"] == ["Page one says what Trials could not check."]


def test_placeholders_supply_nothing(rows, tmp_path):
    needs = [
        'owner = ["purpose"]',
        'owner = ["sign_off"]',
        'validator = ["opinion"]',
        'validator = ["findings"]',
        'computed = ["findings"]\ngiven = ["responses"]',
    ]

    def statuses(text):
        config = {
            "report": {"clauses": own_map(tmp_path, *needs)},
            "owner": {"purpose": text, "sign_off": [{"role": text}]},
            "responses": {"odd": text},
            "validator": {
                "opinion": text,
                "findings": [{"level": "note", "message": "Old.", "owner": text, "due": "May"}],
            },
        }
        return {
            clause["status"]
            for clause in clauses_of(reportgen.explain(rows[2], rows[0], plugins=[Counts()], config=config))
        }

    assert (statuses("Said."), statuses("TBD")) == ({"supplied"}, {"missing"})


@pytest.mark.long
def test_one_configuration_serves_every_kind_of_report(rows):
    X, y, model = rows
    comments = {"performance": "Of the review.", "difference": "Of the comparison.", "outlook": "Of the monitoring."}
    config = {"report": {"clauses": list(shipped_maps())}, "thresholds": {"r2": 0.1}, "comments": comments}
    given = {"X_train": X[:300], "y_train": y[:300], "config": config}
    models = {"old": model, "new": Ridge(100).fit(X[:300], y[:300])}
    review = reportgen.explain(model, X[300:], y[300:], plugins=["performance"], **given)
    comparison = reportgen.compare(models, X[300:], y[300:], **given)
    monitoring = reportgen.monitor(review, model, X[300:], y[300:], config=config)
    for report in (review, comparison, monitoring):
        assert all(text in report.to_html() for text in comments.values())
        assert report.to_html().count('class="comment"') == 1
    for report in (comparison, monitoring):
        lacks = {lack for clause in clauses_of(report) for lack in clause["lacks"]}
        assert {
            lack for lack in lacks if not any(word in lack for word in ("owner.", "validator.", "response", "dated"))
        } == set()

    def missing(report):
        return [clause["asks"] for clause in clauses_of(report) if clause["status"] == "missing"]

    assert "Outputs compared with real outcomes" in missing(reportgen.monitor(review, model, X[300:], config=config))
    assert "Tests out of sample, and against other methods" in missing(
        reportgen.compare(models, X[:300], y[:300], **given)
    )
    config["plugins"] = {"performance": {"challenger": False}}
    tree = DecisionTreeRegressor(max_depth=2).fit(X[:300], y[:300])
    alone = missing(reportgen.explain(tree, X[300:], y[300:], plugins=["performance"], **given))
    assert "Tests out of sample" not in alone
    assert any(asks.startswith("Tests against other methods") for asks in alone)


@pytest.mark.long
def test_accuracy_on_training_rows_answers_no_map(rows, tmp_path):
    X, y, model = rows
    config = {"report": {"clauses": own_map(tmp_path, 'computed = ["performance/metrics"]\ngiven = ["y"]')}}
    report = reportgen.explain(model, X, y, X_train=X, y_train=y, plugins=["performance"], config=config)
    assert clauses_of(report)[0]["lacks"] == ["held-out rows (100% of these repeat a training row beyond chance)"]


def shipped_statuses(rows, **given):
    X, y, model = rows
    X = X.assign(kind=np.resize(["p", "q"], len(X)))
    config = {"report": {"clauses": ["nist-ai-rmf"]}}
    report = reportgen.explain(model, X[300:], y[300:], plugins=["performance", "segments"], config=config, **given)
    return {clause["asks"]: clause["status"] for clause in clauses_of(report)}, report


@pytest.mark.long
def test_what_was_not_checked_is_not_claimed(rows):
    statuses, report = shipped_statuses(rows, groups=["kind"])
    assert statuses["Errors for each demographic group"] == "missing"
    assert statuses["The model is validated: here, on rows that it has not seen"] == "missing"
    assert "Held-out rows" not in report.to_html()
    assert "Whether these rows were held out" in report.to_html()
    assert shipped_statuses(rows, protected=["kind"])[0]["Errors for each demographic group"] == "computed"


@pytest.mark.parametrize(("days", "is_later"), [((9, 10), False), ((8, *range(10, 40)), False), (range(9, 40), True)])
def test_a_split_by_time_may_share_its_last_day(rows, days, is_later):
    X, _, model = rows
    old, new = X[:300].assign(day=np.arange(300) % 10), X[300:600].assign(day=np.resize(days, 300))
    report = reportgen.explain(model, new, X_train=old, time="day", plugins=[Counts()])
    assert report.to_dict()["provenance"]["after_training"] is is_later
