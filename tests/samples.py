"""Small models, rows and plugins for the tests of the record, and ways to read a saved report as anyone could."""

import base64
import html
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from typer.testing import CliRunner

from reportgen import Finding, Plugin, Section, Table, hookimpl
from reportgen.cli import app

FORMATS = ("html", "pdf", "json")


class Counts(Plugin):
    """A section that costs nothing."""

    title = "Counts"
    source: str = ""

    @hookimpl
    def section(self, ctx):
        findings = [Finding("odd", "warning", f"{name} is odd.", features=[name]) for name in ctx.features[:2]]
        tables = [Table("rows", pd.DataFrame({"rows": [ctx.n_rows]})), Table("none", pd.DataFrame())]
        return Section(f"There are {ctx.n_rows} rows.", tables, findings)


def houses(rows=600, seed=0):
    """`price` follows the first three columns. The others are there to play roles."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "area": rng.uniform(30, 200, rows),
            "rooms": rng.integers(1, 7, rows),
            "district": rng.choice(["north", "south", "harbour"], rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows), "D"),
            "agent": rng.choice(["east office", "west office"], rows),
            "share": rng.uniform(0.5, 2, rows),
        }
    )
    table["price"] = 900 * table.area + 4000 * table.rooms + 30_000 * (table.district == "harbour")
    return table.assign(price=table.price + rng.normal(0, 9000, rows))


def forest(X, y, **settings):
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    text = [name for name in X if X[name].dtype.kind not in "iuf"]
    kind = RandomForestRegressor if y.dtype.kind == "f" else RandomForestClassifier
    trees = kind(**{"n_estimators": 12, "min_samples_leaf": 3, "random_state": 0} | settings)
    return make_pipeline(make_column_transformer((encoder, text), remainder="passthrough"), trees).fit(X, y)


def command(*arguments):
    """The exit status and the output. Bad input is raised."""
    result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
    return result.exit_code, result.output


def program(name):
    """The path of a program that the test needs. CI must have it; elsewhere the test is skipped without it."""
    if path := shutil.which(name):
        return path
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not on PATH, and CI must run this test.")
    pytest.skip(f"{name} is not installed.")


def charts(page):
    return re.findall(r"(?<!</svg>\n)<svg.*?</svg>", page, re.DOTALL)


def everything_in(path):
    """All the text of a saved report: what is shown, and what is only embedded."""
    if path.suffix == ".pdf":
        reader = PdfReader(path)
        objects = [str(reader.get_object(number)) for number in range(1, reader.trailer["/Size"])]
        attached = [content.decode() for contents in reader.attachments.values() for content in contents]
        metadata = reader.trailer["/Root"]["/Metadata"].get_data().decode()
        return "\n".join([*(page.extract_text() for page in reader.pages), *objects, *attached, metadata])
    text = path.read_text("utf-8")
    embedded = re.findall(r"data:(?:image/svg\+xml|application/json);base64,([^\"]+)", text)
    text = "\n".join([text, *(base64.b64decode(content).decode() for content in embedded)])
    return html.unescape(re.sub(r"base64,[A-Za-z0-9+/=\s]+", "", text))
