"""Clause maps: a clause is answered only by what the report really holds."""

import pytest

import reportgen
from reportgen import InputError, Plugin, hookimpl
from reportgen.host.clauses import load_maps, shipped_maps
from reportgen.host.config import load_config
from tests.samples import FORMATS, Counts, command, everything_in

HEAD = 'title = "House rules"\nedition = "First."\ndate = 2026-01-01\n'


class Broken(Plugin):
    @hookimpl
    def section(self, ctx):
        raise RuntimeError("no")


def own_map(folder, *needs):
    clauses = "".join(f'[[clauses]]\nreference = "{n}"\nasks = "This."\n{need}\n' for n, need in enumerate(needs))
    (folder / "own.toml").write_text(HEAD + clauses)
    return folder / "own.toml"


def test_each_status(study, tmp_path):
    expected = {
        'computed = ["counts", "counts/rows", "provenance"]': ("computed", []),
        'owner = ["purpose"]': ("supplied", []),
        'computed = ["counts"]\nowner = ["purpose"]': ("supplied", []),
        'computed = ["counts"]\nowner = ["purpose", "risks"]': ("missing", ["owner.risks"]),
        'computed = ["performance"]': ("missing", ["the performance section"]),
        'computed = ["broken"]': ("missing", ["the broken section"]),
        'computed = ["counts/none"]': ("missing", ["“none” in the counts section"]),
        'computed = ["counts"]\ngiven = ["y", "groups"]': ("missing", ["group columns"]),
        'computed = ["findings"]\ngiven = ["responses"]': ("supplied", []),
    }
    config = {
        "report": {"clauses": own_map(tmp_path, *expected)},
        "owner": {"purpose": "Prices."},
        "responses": {"odd": "Known."},
    }
    report = study.explain(config=config, plugins=[Counts(), Broken()])
    (answered,) = report.to_dict()["clauses"]
    assert [(clause["status"], clause["lacks"]) for clause in answered["clauses"]] == list(expected.values())
    assert "House rules" in report.to_html()


def test_a_test_is_out_of_time_only_on_later_rows(study, tmp_path):
    config = {"report": {"clauses": [own_map(tmp_path, 'computed = ["counts"]\ngiven = ["later"]')]}}
    reports = [study.explain(config=config, time="sold", X_train=train) for train in (study.train, study.test, None)]
    statuses = [report.to_dict()["clauses"][0]["clauses"][0]["status"] for report in reports]
    assert statuses == ["computed", "missing", "missing"]


def test_a_full_report_computes_all_that_the_shipped_maps_expect(full):
    clauses = [clause for answered in full.record["clauses"] for clause in answered["clauses"]]
    lacks = {lack for clause in clauses for lack in clause["lacks"]}
    assert len(full.record["clauses"]) == 3
    # Its groups are of agents, which answer no point about groups of people.
    assert {lack for lack in lacks if not lack.startswith(("owner.", "validator.")) and "response" not in lack} == {
        "protected columns"
    }


def test_without_sections_only_the_versions_are_computed(study):
    record = study.explain(plugins=[], config={"report": {"clauses": "eu-ai-act"}}).to_dict()
    answered = [clause["reference"] for clause in record["clauses"][0]["clauses"] if clause["status"] != "missing"]
    assert answered == ["Annex IV 1(c)"]


def test_no_map_unless_asked(study):
    assert study.explain().to_dict()["clauses"] == []


@pytest.mark.parametrize("kind", FORMATS)
def test_no_verdict_is_printed(full, kind):
    text = everything_in(getattr(full, kind)).lower()
    assert "annex iv" in text
    assert "compliant" not in text


def test_a_bad_name_is_refused_before_the_model_or_data_is_touched(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'sr-26-2'"):
        reportgen.explain(None, None, config={"report": {"clauses": ["sr-26"]}})
    with pytest.raises(InputError, match="Cannot read the clause map"):
        command("run", "absent.csv", "--target", "y", "--set", "report.clauses=no.toml", "-o", tmp_path / "r.html")


@pytest.mark.parametrize(
    ("need", "message"),
    [
        ("", "must list"),
        ('owner = ["porpose"]', "Did you mean 'purpose'"),
        ('computd = ["a"]', "Did you mean 'computed'"),
    ],
)
def test_a_faulty_map_is_explained(need, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_maps(load_config({"report": {"clauses": [own_map(tmp_path, need)]}}))


def test_a_path_counts_from_the_configurations_folder(tmp_path):
    own_map(tmp_path, 'owner = ["purpose"]')
    (tmp_path / "c.toml").write_text(f"[report]\nclauses = {['own.toml', *shipped_maps()]}")
    assert load_maps(load_config(tmp_path / "c.toml"))[0].title == "House rules"
