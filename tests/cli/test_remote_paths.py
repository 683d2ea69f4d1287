"""An address in place of a path is refused by name, before anything is read or written."""

from pathlib import Path

import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LinearRegression

import reportgen

ROWS = pd.DataFrame({"a": range(40), "y": [value % 7 + 0.5 for value in range(40)]})
MODEL = LinearRegression().fit(ROWS[["a"]], ROWS.y)
RUN = "run rows.csv --target y -o out.json"
REASONS = "reasons rows.csv --model m.skops --adverse high -o out.csv"
REFUSAL = r"s3://bucket/\S+ is not a local path.*dask\.dataframe\.read_parquet"


@pytest.fixture(autouse=True)
def files(own_folder):
    ROWS.to_csv("rows.csv", index=False)
    skops.io.dump(MODEL, "m.skops")


@pytest.mark.parametrize(
    "line",
    [
        "run @.csv --target y -o out.json",
        f"{RUN} -o @.html",
        f"{RUN} --model @.skops",
        f"{RUN} --model m.skops --train @.csv",
        f"{RUN} --config @.toml",
        f"{RUN} --set report.logo=@.png",
        f"{RUN} --set report.clauses=['@.toml']",
        "case @.csv --model m.skops --row 0 -o out.json",
        f"{REASONS} --reference-rows @.csv",
        f"{REASONS} -o @.parquet",
        "verify @.json --data rows.csv",
        "init @.toml",
    ],
)
def test_on_the_command_line(reportgen_command, line):
    status, printed = reportgen_command(line.replace("@", "s3://bucket/key"))
    assert status == 2
    assert "is not a local path" in printed
    assert "s3://bucket/key" in printed
    assert sorted(path.name for path in Path().iterdir()) == ["m.skops", "rows.csv"]


def test_in_python_and_in_a_configuration_file():
    report = reportgen.explain(MODEL, ROWS[["a"]], plugins=["data"])
    report.save("out.json")
    Path("sub").mkdir()
    Path("sub/own.toml").write_text("[report]\ncss = 's3://bucket/own.css'")
    for call in (
        lambda: reportgen.reasons(MODEL, "s3://bucket/rows", adverse="high"),
        lambda: reportgen.explain(MODEL, "s3://bucket/rows"),
        lambda: reportgen.explain(MODEL, ROWS, config="sub/own.toml"),
        lambda: reportgen.verify("s3://bucket/out.json", MODEL, ROWS),
        lambda: report.save("s3://bucket/out.html"),
    ):
        with pytest.raises(reportgen.InputError, match=REFUSAL):
            call()


def test_an_mlflow_address_says_how_to_download_it(reportgen_command):
    assert "download --artifact-uri models:/risk/3" in reportgen_command(f"{RUN} --model models:/risk/3")[1]


def test_a_folder_may_still_end_in_a_colon():
    Path("runs:").mkdir()
    assert reportgen.explain(MODEL, ROWS[["a"]], plugins=["data"]).save("runs:/out.json").exists()
