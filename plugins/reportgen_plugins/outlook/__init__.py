"""What results to expect before outcomes arrive, and what they are once they have."""

from reportgen import Monitoring, Plugin, Section, Skip, hookimpl
from reportgen_plugins.outlook import exhibits, findings, impossible, summary
from reportgen_plugins.outlook.compute import outlook_of


class Outlook(Plugin):
    """Estimates results from the scores, and sets measured ones against the signed figures and the thresholds."""

    title = "Outlook"
    question = "Does the model still do as well as when it was signed?"
    position = 300

    @hookimpl
    def monitoring_section(self, monitoring: Monitoring) -> Section:
        if (reading := monitoring.signed.reading) and reading.unjudged:
            raise Skip(
                "For a score that is not on the outcome's scale, such as points, monitoring measures no results and "
                "judges no threshold or benchmark. Review the score on the new rows for those."
            )
        if not (monitoring.whole.expected or monitoring.whole.labelled_rows):
            needed = monitoring.ctx.outcomes_needed
            reason = f"It needs {needed}, or else 30 new rows and a signed report that had outcomes."
            raise Skip(" ".join([reason, *summary.benchmark_not_followed(monitoring)]))
        outlook = outlook_of(monitoring)
        return Section(
            summary.summary(monitoring, outlook),
            exhibits.blocks(monitoring, outlook),
            [*impossible.raised(monitoring), *findings.raised(monitoring, outlook)],
            front=exhibits.front(monitoring, outlook),
            gaps=summary.gaps(monitoring, outlook),
            methods=exhibits.methods(monitoring, outlook),
        )
