import os
from types import SimpleNamespace

import numpy as np
import pytest

import reportgen
from reportgen.host.clauses import shipped_maps
from tests.samples import FORMATS, Counts, forest, houses, program

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """An empty working folder, so that a test can name its files plainly."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def study():
    table = houses()
    train, test = table[:400], table[400:]
    model = forest(train[["area", "rooms", "district"]], train.price)

    def explain(**changes):
        given = {"X": test.drop(columns="price"), "y": test.price, "plugins": [Counts()]}
        return reportgen.explain(model, **given | changes)

    training = {"X_train": train.drop(columns="price"), "y_train": train.price}
    return SimpleNamespace(model=model, train=train, test=test, training=training, explain=explain)


@pytest.fixture(scope="session")
def full_settings(study):
    """Everything that makes a report longer."""
    config = {
        "report": {"clauses": list(shipped_maps())},
        "owner": {"purpose": "Sets asking prices.", "sign_off": [{"role": "Validator"}]},
        "columns": {"area": {"unit": "m²", "direction": "up"}},
        "thresholds": {"r2": 0.999},
        "responses": {"threshold-missed": "The threshold is under review."},
    }
    return study.training | {"time": "sold", "groups": ["agent"], "plugins": None, "strict": True, "config": config}


@pytest.fixture(scope="session")
def full(study, full_settings, tmp_path_factory):
    """A report of every section, saved in each format."""
    report, folder = study.explain(**full_settings), tmp_path_factory.mktemp("full")
    return SimpleNamespace(record=report.to_dict(), **{kind: report.save(folder / f"r.{kind}") for kind in FORMATS})


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a file. Gives the page, and what else it asked for or complained of. No request is let out."""

    def open_file(path, width=1100):
        page, events = browser.new_page(viewport={"width": width, "height": 800}), []
        page.route(lambda url: url != path.as_uri(), lambda route: route.abort())
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        return page, events

    return open_file
