"""The company's policy, as a scorecard."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd  # type: ignore[import-untyped, unused-ignore]

from reportgen import (
    Block,
    Bullets,
    Comparison,
    Context,
    Emphasis,
    Finding,
    FinishedSection,
    KeyFigure,
    Level,
    Link,
    Monitoring,
    Plugin,
    Section,
    Skip,
    Status,
    Table,
    Text,
    hookimpl,
    words,
)
from reportgen_house.rules import STATUS, Result, Verdict, read_rules

FINDINGS: dict[Result, tuple[str, Level]] = {
    "broken": ("policy-broken", "critical"),
    "not tested": ("policy-untested", "warning"),
}
GRAVEST_FIRST: list[Status] = ["fail", "warn", "pass"]


class Policy(Plugin):
    """Judges the other sections' tables and findings by the rules in a policy file."""

    title = "Model policy"
    question = "Does the model meet the company's rules?"
    position = 50

    file: Path

    def __post_init__(self) -> None:
        read_rules(Path(self.file))  # a faulty policy is refused before the work starts

    @hookimpl
    def conclude(self, ctx: Context | Comparison | Monitoring, sections: Mapping[str, FinishedSection]) -> Section:
        rules = read_rules(self.file)
        verdicts = rules.judge(ctx.report_kind, sections)
        if not verdicts:
            raise Skip(f"The policy has no rule for a {ctx.report_kind} report.")

        data = pd.DataFrame(verdicts).assign(status=[STATUS[verdict.result] for verdict in verdicts])
        counts = data["status"].value_counts()
        overall = next(status for status in GRAVEST_FIRST if status in counts)
        passed = f"{counts.get('pass', 0)} of {len(verdicts)}"
        tally = words.listed([f"{count} {result}" for result, count in data["result"].value_counts().items()])

        headers = {"rule": "Rule", "asks": "Asks for", "found": "Found", "status": "Status"}
        blocks: list[Block] = [
            Table("rules", data, "The rules", headers=headers, statuses={"status": "status"}, most=len(data))
        ]
        if open_points := [verdict for verdict in verdicts if verdict.result != "met"]:
            blocks.append(Bullets([[Emphasis(verdict.rule), f": {verdict.result}."] for verdict in open_points]))
        blocks.append(Text(["The rules are those of the ", Link(rules.title, str(rules.url)), "."]))
        return Section(
            f"Of {words.count(len(verdicts), 'rule')}: {tally}.",
            blocks,
            findings=[finding_for(verdict) for verdict in verdicts if verdict.result in FINDINGS],
            front=[KeyFigure(passed, "Policy rules passed", rules.title, status=overall)],
            methods="A limit is judged on the worst measured value, with no allowance for its interval.",
        )


def finding_for(verdict: Verdict) -> Finding:
    code, level = FINDINGS[verdict.result]
    found = f"this report has {verdict.found}" if verdict.result == "broken" else verdict.found
    message = f"The policy's rule “{verdict.rule}” is {verdict.result}: it asks for {verdict.asks}, but {found}."
    return Finding(code, level, message, evidence="rules", value=verdict.value, limit=verdict.limit)
