"""The wheel goes into the environment that a model was trained in, and leaves its libraries as they are."""

import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from pypdf import PdfReader

from tests.host.guide import examples

pytestmark = pytest.mark.long

READ = """
import pandas as pd
rows = pd.read_csv("rows.csv")
X, y = rows[["area", "town"]].astype({"town": "category"}), rows["price"]
"""
FIT = """
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
encode = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
model = make_pipeline(encode, GradientBoostingRegressor(n_estimators=20)).fit(X, y)
"""
SAVE = """
import joblib, lightgbm, skops.io, xgboost
joblib.dump(model, "{0}.joblib", compress=3)
skops.io.dump(model, "{0}.skops")
xgboost.XGBRegressor(n_estimators=9, enable_categorical=True).fit(X, y).save_model("{0}.ubj")
lightgbm.LGBMRegressor(n_estimators=9, verbose=-1).fit(X, y).booster_.save_model("{0}.txt")
"""
RUN = ["run", "rows.csv", "--target", "price"]


@pytest.fixture(scope="module")
def on_floor(floor, wheel):
    environment, libraries = floor
    before = environment.versions()
    environment.install(wheel)
    after = environment.versions()
    assert [after[name] for name in libraries] == [before[name] for name in libraries]
    assert (after["numpy"], after["scikit-learn"]) == ("1.26.0", "1.5.0")
    environment.call("pip", "check", cwd=environment.folder)
    return environment


def here(work, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=work, capture_output=True, text=True)


def assert_writes_html_and_pdf(environment, work, *flags):
    sections = environment.report(work, *flags, "--strict", "-o", "out.html", "-o", "out.pdf")
    assert sections["importance"]["tables"]["permutation"][0]["feature"] == "area"
    assert json.loads((work / "out.json").read_text())["provenance"]["route"] == "trees"
    assert "<svg" in (work / "out.html").read_text()
    assert "Findings" in PdfReader(work / "out.pdf").pages[0].extract_text()


def test_on_the_floor_it_writes_html_and_pdf(on_floor, work):
    on_floor.call("python", "-c", READ + FIT + SAVE.format("old"), cwd=work)
    assert_writes_html_and_pdf(on_floor, work, "--model", "old.skops")


@pytest.mark.parametrize("model", ["old.ubj", "old.txt"])
def test_a_report_made_on_either_stack_verifies_on_the_other(on_floor, work, model):
    on_floor.call("python", "-c", READ + FIT + SAVE.format("old"), cwd=work)
    files = ["--model", model, "--train", "rows.csv"]
    on_floor.call("reportgen", *RUN, *files, "--plugin", "performance", "-o", "old.json", cwd=work)
    done = here(work, "-m", "reportgen", "verify", "old.json", "--data", "rows.csv", *files)
    assert "old.json matches these files" in done.stdout, done.stdout + done.stderr
    here(work, "-m", "reportgen", *RUN, *files, "--plugin", "performance", "-o", "new.json").check_returncode()
    on_floor.call("reportgen", "verify", "new.json", "--data", "rows.csv", *files, cwd=work)


@pytest.mark.skipif(version("scikit-learn").startswith("1.5."), reason="This is the floor too.")
@pytest.mark.parametrize("suffix", [".joblib", ".skops"])
def test_a_model_from_the_other_stack_is_refused_with_its_version(on_floor, work, suffix):
    on_floor.call("python", "-c", READ + FIT + SAVE.format("old"), cwd=work)
    here(work, "-c", READ + FIT + SAVE.format("new")).check_returncode()
    run = [*RUN, "-o", "out.json", "--trust-pickle", "--model"]
    refusals = {
        "1.5.0": here(work, "-m", "reportgen", *run, f"old{suffix}").stderr,
        version("scikit-learn"): on_floor.call("reportgen", *run, f"new{suffix}", cwd=work, status=2),
    }
    for saved_by, printed in refusals.items():
        assert f"saved by scikit-learn {saved_by}" in " ".join(printed.split())
        assert "Install reportgen in the environment" in " ".join(printed.split())


def test_beside_the_newest_mlflow_it_writes_html_and_pdf(with_mlflow, wheel, work):
    before = with_mlflow.versions()
    with_mlflow.install(wheel)
    # Not numpy, whose latest release numba may not take yet.
    kept = {name: before[name] for name in ("mlflow", "pandas", "pyarrow", "scikit-learn", "scipy")}
    assert with_mlflow.versions().items() >= kept.items()
    with_mlflow.call("pip", "check", cwd=work)
    save = """
import mlflow
trusted = ["sklearn.tree._tree.Tree"]
mlflow.sklearn.save_model(model, "models/risk", skops_trusted_types=trusted, pip_requirements=["scikit-learn"])
"""
    script = READ + FIT + save + examples("mlflow.md", "python")[0]
    with_mlflow.call("python", "-c", script, cwd=work, MLFLOW_TRACKING_URI=f"sqlite:///{work}/store.db")
    assert list(work.glob("mlruns/*/*/artifacts/review/review.html"))
    assert_writes_html_and_pdf(with_mlflow, work, "--model", "models/risk")
