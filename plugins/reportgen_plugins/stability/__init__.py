"""Have the scores, the share selected or the columns moved since the model was signed?"""

from reportgen import Monitoring, Plugin, Section, hookimpl
from reportgen_plugins.stability import exhibits, findings
from reportgen_plugins.stability.compute import assess


class Stability(Plugin):
    """Sets the new rows' scores and columns against the signed profile, and says which columns moved the score."""

    title = "Stability"
    question = "Are the new rows like the signed ones?"
    position = 200

    @hookimpl
    def monitoring_section(self, monitoring: Monitoring) -> Section:
        verdicts = assess(monitoring)
        return Section(
            findings.summary(monitoring, verdicts),
            exhibits.blocks(monitoring, verdicts),
            findings.raised(monitoring, verdicts),
            front=exhibits.front(monitoring),
            gaps=findings.gaps(monitoring),
            methods=exhibits.methods(monitoring),
        )
