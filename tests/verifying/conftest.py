import json
from types import SimpleNamespace

import pytest

import reportgen
from tests.samples import forest, houses


@pytest.fixture(scope="package")
def review(tmp_path_factory):
    """A report with charts, and a critical finding that its owner might wish away."""
    table = houses().assign(dear=lambda rows: (rows.price > 130_000).astype(int))
    inputs, train, test = ["area", "rooms", "district"], table[:400], table[400:]
    given = (forest(train[inputs], train.dear), test[inputs], test.dear)
    config = {"thresholds": {"auc": 0.9999}}
    report = reportgen.explain(*given, plugins=["performance"], config=config, seed=3)
    assert report.findings[0]["code"] == "threshold-missed"
    auc = f"{report.to_dict()['provenance']['metrics']['auc']:.3f}"
    return SimpleNamespace(report=report, given=given, config=config, auc=auc, html=report.to_html())


@pytest.fixture(scope="package")
def pdf(review, tmp_path_factory):
    return review.report.save(tmp_path_factory.mktemp("pdf") / "r.pdf").read_bytes()


@pytest.fixture
def verified(tmp_path):
    """Verifies a file with this content, or a JSON with this record."""

    def verify(content, *given, **keywords):
        content = json.dumps(content) if isinstance(content, dict) else content
        (tmp_path / "report").write_bytes(content.encode() if isinstance(content, str) else content)
        return reportgen.verify(tmp_path / "report", *given, **keywords)

    return verify
