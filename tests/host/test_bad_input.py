from pathlib import Path

import joblib
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

import reportgen
from reportgen import InputError
from tests.host.plugins import plugin


def classifier(X, y):
    return DecisionTreeClassifier(max_depth=2).fit(X, labels(y))


def labels(y):
    return y.gt(0).map({True: "dear", False: "cheap"})


def configured(**report):
    return lambda X, y: {"config": {"report": report}}


CHANGES = {
    "fitted": lambda X, y: {"model": RandomForestRegressor()},
    "predict": lambda X, y: {"model": "model.joblib"},
    "'age'": lambda X, y: {"X": X.drop(columns="age")},
    "79": lambda X, y: {"y": y[1:]},
    "y_train.*78": lambda X, y: {"X_train": X, "y_train": y[2:]},
    "without X_train": lambda X, y: {"y_train": y},
    "no rows": lambda X, y: {"X": X[:0], "y": y[:0]},
    "Did you mean 'dear'": lambda X, y: {"model": classifier(X, y), "y": labels(y), "output": "deer"},
    "'free'": lambda X, y: {"model": classifier(X, y), "y": labels(y).replace("cheap", "free")},
    "time names.*Did you mean 'age'": lambda X, y: {"time": "aeg"},
    "groups names": lambda X, y: {"groups": ["region"]},
    "not its values": lambda X, y: {"weights": y},
    "seed": lambda X, y: {"seed": -1},
    "TOML file or a mapping": lambda X, y: {"config": 3},
    "Cannot read the configuration": lambda X, y: {"config": "absent.toml"},
    "Did you mean 'report'": lambda X, y: {"config": {"reprot": {}}},
    "Did you mean 'unit'": lambda X, y: {"config": {"columns": {"size": {"units": "m"}}}},
    "Did you mean 'size'": lambda X, y: {"config": {"columns": {"sise": {"unit": "m"}}}},
    "Did you mean 'colours'": configured(colors=["#123456"]),
    "like #1c5687": configured(colours=["red; }"]),
    "'A4'": configured(paper="napkin"),
    "does not exist": configured(logo="absent.png"),
    "not a PNG": configured(logo=__file__),
    "not a folder": configured(templates=__file__),
    "cannot be read": configured(css=Path(__file__).parent),
}


@pytest.mark.parametrize("message", CHANGES)
def test_bad_input_is_refused_by_its_cause_before_any_plugin_runs(study, message):
    model, X, y = study
    given = {"model": model, "X": X, "y": y} | CHANGES[message](X, y)
    with pytest.raises(InputError, match=message):
        reportgen.explain(**given, plugins=[plugin("Late", lambda ctx: pytest.fail("A plugin ran."))])


@pytest.mark.parametrize(("name", "message"), [("a.odt", r"\.html, \.pdf, \.json"), ("absent/a.html", "not exist")])
def test_a_path_that_cannot_be_saved_to(explain, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        explain([]).save(tmp_path / name)


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        ("rows.csv", ["--model", "unfitted.joblib"], "fitted"),
        ("rows.csv", ["--model", "absent.joblib"], "absent.joblib"),
        ("absent.csv", [], "absent.csv"),
        ("narrow.csv", [], "'age'"),
        ("empty.csv", [], "no rows"),
        ("rows.csv", ["--target", "prise"], "Did you mean 'price'"),
        ("labelled.csv", ["--model", "classifier.joblib", "--class", "deer"], "Did you mean 'dear'"),
        ("rows.csv", ["--time", "when"], "'when'"),
        ("rows.csv", ["--plugin", "laet"], "Did you mean 'late'"),
        ("rows.csv", ["--without", "laet"], "Did you mean 'late'"),
        ("rows.csv", ["--set", "report.titel=A"], "Did you mean 'title'"),
        ("rows.csv", ["--set", "nonsense"], "Write it like"),
        ("rows.csv", ["--set", "report.css=latin.css"], "UTF-8"),
        ("rows.csv", ["--config", "rows.csv"], "not TOML"),
        ("rows.csv", ["--no-such-flag"], "--no-such-flag"),
        ("rows.csv", ["-o", "out.odt"], ".html, .pdf, .json"),
        ("rows.csv", ["-o", "absent/out.html"], "does not exist"),
        ("rows.csv", ["-o", "rows.csv/out.html"], "Cannot write"),
    ],
)
def test_the_command_line_says_why_with_status_2_and_no_traceback(install, run, study, data, arguments, message):
    install(
        """
        import pytest
        from tests.host.plugins import plugin
        Late = type(plugin("Late", lambda ctx: pytest.fail("A plugin ran.")))
        """,
        late="Late",
    )
    _, X, y = study
    X.join(y).drop(columns="age").to_csv("narrow.csv", index=False)
    X.join(y)[:0].to_csv("empty.csv", index=False)
    X.join(labels(y)).to_csv("labelled.csv", index=False)
    joblib.dump(RandomForestRegressor(), "unfitted.joblib")
    joblib.dump(classifier(X, y), "classifier.joblib")
    Path("latin.css").write_bytes(b"/* caf\xe9 */")
    status, printed = run(*arguments, data=data)
    assert status == 2
    assert message in printed
    assert "Traceback" not in printed
    assert not Path("out.json").exists()
