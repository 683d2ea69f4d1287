"""People's words: the owner's comments, the validator's part and the lines to sign."""

import datetime
import json
import re

import docx
import pytest
from pypdf import PdfReader

import reportgen
from reportgen import InputError, Plugin, Skip, hookimpl
from reportgen.document.record import Record
from reportgen.document.seal import seal_of, short_form
from reportgen.host.config import load_config
from reportgen.host.statements import SAMPLES, is_placeholder
from tests.samples import Counts, command

FINDING = {"level": "warning", "message": "Areas are self-reported.", "owner": "Data team", "due": "2030-01-31"}
PEOPLE = {
    "comments": {"counts": "Fewer rows than <b>last</b> year."},
    "validator": {"opinion": "Fit for use.", "conditions": ["Check it monthly."], "findings": [FINDING]},
    "owner": {"sign_off": [{"role": "Validator"}, {"role": "Chair", "attests": "I approve it until May."}]},
}


class Shy(Plugin):
    @hookimpl
    def section(self, ctx):
        raise Skip("Not today.")


def text_of(page):
    return " ".join(re.sub(r"<[^>]+>", "", page.partition("<body>")[2]).replace("&#39;", "'").split())


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            " \n",
            "\u200b",
            "-",
            "…",
            "???",
            "TBD",
            "t.b.d.",
            "[TBC]",
            "ＴＢＤ",
            "todo",
            "To do",
            "N/A",
            "xxx",
            "TBD / TODO",
        ),
        *("TODO: ask Risk", "TBD by Legal", "To be confirmed.", "Fill in later", "<name>", "[Insert the purpose]"),
        *("To be confirmed by Risk", "To be agreed with the model committee", "Awaiting Legal review"),
        *("Lorem ipsum dolor", "What the model is for.", SAMPLES["opinion"]),
    ],
)
def test_placeholders(text):
    assert is_placeholder(text)


@pytest.mark.parametrize("text", ["To be confirmed by an underwriter before any refusal", "Pending claims"])
def test_a_procedure_is_no_placeholder(text):
    assert not is_placeholder(text)


@pytest.mark.parametrize(
    "text",
    [
        *("None", "No", "0", "2.10", "X", "TBC Bank", "Todo el personal", "To do credit checks faster.", "信用评分"),
        *("Pending claims are left out.", "N/A: no person is scored.", "Prices homes. The cap is TBD.", "<5% of loans"),
    ],
)
def test_real_answers(text):
    assert not is_placeholder(text)


def test_a_placeholder_is_shown_as_not_supplied(study):
    config = {
        "owner": {"purpose": "TBD", "sign_off": [{"role": "Chair", "name": "TBD", "attests": "TODO"}]},
        "responses": {"odd": "TODO", "odd:rooms": "Known."},
        "comments": {"counts": "TBD"},
        "validator": {"opinion": "TBD", "conditions": ["TODO", ""]},
    }
    report = study.explain(config=config)
    page = text_of(report.to_html())
    assert [finding["response"] for finding in report.findings] == [None, "Known."]
    assert "PurposeNot supplied. It says only “TBD”" in page
    assert "ChairI have read this report and its findings. " in page
    assert "comment" not in page
    assert "validator" not in page


@pytest.mark.parametrize(
    "template",
    [
        None,
        '<p class="lead answer">{{ section.summary }}</p><p>The rest.</p>',
        "<div><em>{{ section.summary }}</em></div><p>The rest.</p>",
        '{% extends "default/section.html" %}{% block content %}<p>The rest.</p>{% endblock %}',
    ],
)
def test_a_comment_follows_the_answer_under_any_template(study, tmp_path, template):
    if template:
        (tmp_path / "section.html").write_text(template)
    report = study.explain(config={"comments": PEOPLE["comments"], "report": {"templates": tmp_path}})
    (section,) = report.to_dict()["sections"]
    page = text_of(report.to_html())
    assert re.search(rf"{re.escape(section['summary'])} ?Owner's comment: Fewer rows than &lt;b&gt;last", page)
    assert page.count("Fewer rows") == 1


def test_a_comment_with_no_answer_to_follow_is_kept(study):
    comments = {"shy": "One.", "difference": "Two.", "leakage": "Three."}
    config = {"comments": comments, "plugins": {"leakage": {"enabled": False}}}
    page = text_of(study.explain(config=config, plugins=[Counts(), Shy()]).to_html())
    assert "Comment on the shy section, which was skippedOne." in page
    assert "Comment on the difference section, which is not in this reportTwo." in page
    assert "Comment on the leakage section, which was switched offThree." in page


def test_a_misspelt_section_is_refused_before_any_work():
    with pytest.raises(InputError, match=r"no section 'perfomance' to comment on\. Did you mean 'performance'"):
        reportgen.explain(None, None, config={"comments": {"perfomance": "Good."}})


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (datetime.date(2027, 3, 31), "2027-03-31"),
        (datetime.datetime(2027, 3, 31, 9), "2027-03-31"),
        ("2027-3-31", "2027-03-31"),
        ("31 March 2027", "2027-03-31"),
        ("03/04/2027", "03/04/2027"),
        ("Before the next release", "Before the next release"),
        ("TBD", ""),
    ],
)
def test_due_dates(given, kept):
    assert load_config({"validator": {"findings": [FINDING | {"due": given}]}}).validator.findings[0].due == kept


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"due": "2027-02-30"}, "no such day"),
        ({"due": 2027}, "takes a date"),
        ({"level": "high"}, "'critical', 'warning' or 'note'"),
        ({"ownr": "Us"}, "Did you mean 'owner'"),
    ],
)
def test_a_faulty_finding_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        load_config({"validator": {"findings": [FINDING | change]}})


def test_page_one_sums_up_the_validators_part(study, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")  # 2027-01-15
    findings = [
        FINDING | {"due": "2027-01-15"},
        FINDING | {"due": "2027-01-14", "level": "critical"},
        FINDING | {"due": "2020-01-01", "closed": True},
    ]
    report = study.explain(config={"validator": {"opinion": "Fit. " * 50, "conditions": "One.", "findings": findings}})
    page = text_of(report.to_html())
    assert "Fit.…” (cut short here). Their part has 1 condition and 3 findings of their own" in page
    assert "(1 critical, 1 warning, 1 closed; 1 overdue)" in page
    assert re.findall(r"([\d-]+), overdue", page) == ["2027-01-14"]
    assert report.findings == study.explain().findings


@pytest.mark.long
def test_every_format_has_them(study, tmp_path):
    report = study.explain(config=PEOPLE)
    word = docx.Document(report.save(tmp_path / "r.docx"))
    texts = [
        text_of(report.to_html()).replace("&lt;", "<").replace("&gt;", ">"),
        " ".join(page.extract_text() for page in PdfReader(report.save(tmp_path / "r.pdf")).pages),
        " ".join(paragraph.text for paragraph in word.element.body.iter("{*}p")),
        report.save(tmp_path / "r.md").read_text("utf-8").replace("\\", "").replace("*", "").replace("`", ""),
    ]
    record = json.loads(report.save(tmp_path / "r.json").read_text("utf-8"))
    assert record["comments"] == PEOPLE["comments"]
    assert record["validator"]["findings"] == [FINDING | {"closed": False}]
    expected = [
        *("Owner's comment:", "Fewer rows than <b>last</b> year."),
        "The validator's opinion: “Fit for use.”",
        *("Check it monthly.", FINDING["message"], "Data team", "2030-01-31", "I approve it until May."),
        "The validator's part states my conclusions.",
        f"For the report with the seal {short_form(seal_of(Record.model_validate(record)))}",
    ]
    for text in texts:
        assert [one for one in expected if "".join(one.split()) not in "".join(text.split())] == []


@pytest.mark.long
@pytest.mark.parametrize(
    ("closed", "level", "status"), [("false", "warning", 1), ("false", "critical", 0), ("true", "warning", 0)]
)
def test_fail_on_counts_the_validators_open_findings(study, tmp_path, closed, level, status):
    study.test[["area"]].assign(price=study.training["y_train"].mean() + study.test["area"]).to_csv(
        tmp_path / "d.csv", index=False
    )
    (tmp_path / "c.toml").write_text(
        f'[report]\nsections = []\n[[validator.findings]]\nlevel = "warning"\nmessage = "No fallback."\n'
        f"due = 2030-01-31\nclosed = {closed}\n"
    )
    flags = ("--target", "price", "--config", tmp_path / "c.toml", "--fail-on", level, "-o", tmp_path / "r.json")
    assert command("run", tmp_path / "d.csv", *flags)[0] == status
