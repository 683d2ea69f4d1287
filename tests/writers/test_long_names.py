"""However long a name is, everything stays on the page and names can still be told apart."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import Figure, Section, Table
from tests.host.plugins import plugin
from tests.samples import charts, forest, program
from tests.support import fit_and_explain, forest_regressor, normal_table

MARGIN = 40  # points at the side of a page, which no word should reach
STEM = "average_monthly_card_spend_over_the_last_twelve_months_excluding_refunds"


def words_in_the_margin(path):
    boxes = subprocess.run(
        [program("pdftotext"), "-bbox", path, "-"], capture_output=True, text=True, check=True
    ).stdout
    width = float(re.search(r'<page width="([\d.]+)', boxes)[1])
    found = re.findall(r'xMin="([-\d.]+)"[^>]*xMax="([\d.]+)"[^>]*>([^<]*)', boxes)
    assert len(found) > 50
    return [word for left, right, word in found if float(left) < MARGIN or float(right) > width - MARGIN]


def long_study(task, gap, paper):
    """The model, rows and settings, with every name that a user can choose made long."""
    rng = np.random.default_rng(0)

    def name(kind):
        return f"{STEM}_{kind}_{STEM}".replace("_", gap)

    X = normal_table(rng, 500, [name(n) for n in ("first", "second", "third")])
    level = rng.integers(0, 4, len(X))
    score = X @ [2, 1, 1] + level * X.iloc[:, 0] + level + rng.normal(size=len(X))
    X[name("group")] = [name(f"level{n}") for n in level]
    classes = pd.qcut(score, 2 if task == "binary" else 6, labels=False).map(lambda n: name(f"class{n}"))
    y = (score if task == "regression" else classes).rename(name("target"))
    config = {
        "report": {"title": name("title"), "paper": paper},
        "owner": {"purpose": name("purpose"), "model_id": name("id"), "sign_off": [{"role": name("r"), "name": STEM}]},
        "columns": {column: {"unit": name("unit")} for column in (X.columns[0], y.name)},
        "responses": {name("code"): name("response")},
    }
    return forest(X[:250], y[:250]), X, y, config


@pytest.mark.parametrize(
    ("task", "gap", "paper"),
    [
        ("regression", "_", "A4"),
        pytest.param("multiclass", "", "Letter", marks=pytest.mark.long),
        pytest.param("binary", " ", "A4", marks=pytest.mark.long),
    ],
)
def test_long_names_leave_everything_on_the_page(task, gap, paper, tmp_path, visit):
    model, X, y, config = long_study(task, gap, paper)
    training = {"X_train": X[:250], "config": config}
    report = reportgen.explain(model, X[250:], y[250:], y_train=y[:250], groups=[X.columns[3]], strict=True, **training)
    case = reportgen.case(model, X[250:], 0, against=1, y=y[250:], **training)
    for name, made in (("report", report), ("case", case)):
        assert words_in_the_margin(made.save(tmp_path / f"{name}.pdf")) == []
        page, _ = visit(made.save(tmp_path / f"{name}.html"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 1100
        assert page.evaluate("[...document.querySelectorAll('.scroll')].every(e => e.scrollWidth <= e.clientWidth)")


def test_a_plugin_need_not_shorten_its_own_labels(rng, tmp_path):
    names = [f"{STEM}_{days}_{STEM}" for days in (30, 60, 90)]

    def draw(ax, data):
        for name in names:
            ax.barh(name, 1, label=name)
        ax.set(title=names[0], xlabel=names[0], ylabel=names[0])
        ax.legend()

    wide = pd.DataFrame({f"{STEM[:24]}_{n}": [STEM[:26]] for n in range(8)})
    figures = [Figure(name, wide, draw, "Bars.", caption=name, across=3) for name in names]
    own = plugin("Own", lambda ctx: Section("Long.", [*figures, Table("wide", wide, STEM * 2)]))
    X = normal_table(rng, 60)
    report = fit_and_explain(forest_regressor(), X, X.a, own, strict=True)
    assert words_in_the_margin(report.save(tmp_path / "own.pdf")) == []
    labels = re.findall(r"<text[^>]*>([^<]*)", charts(report.to_html())[0])
    assert max(map(len, labels)) < 45
    assert [sum(days in label for label in labels) for days in ("60", "90")] == [2, 2]


def test_shortened_names_in_a_chart_keep_what_differs(rng):
    windows = ["90", "30", "60"]
    X = normal_table(rng, 400, [f"average_monthly_card_spend_over_last_{n}_days_excluding_refunds" for n in windows])
    report = fit_and_explain(forest_regressor(), X, X @ [3, 2, 1] + rng.normal(size=400), "importance")
    labels = re.findall(r"<text[^>]*>(average[^<]*)", charts(report.to_html())[0])
    assert [re.search(r"\d+", label)[0] for label in labels] == windows
