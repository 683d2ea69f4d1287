"""The section that a monitoring report has if the model, or the reference, is not the signed one. It cannot be off."""

from reportgen.document.blocks import Section
from reportgen.document.findings import Finding
from reportgen.host.discovery import Entry
from reportgen.host.plugin import PROJECT, Plugin, hookimpl
from reportgen.workflows.monitoring.windows import Monitoring


class Mismatch(Plugin):
    title = "Identity"
    question = "Is this what was signed?"

    @hookimpl
    def monitoring_section(self, monitoring: Monitoring) -> Section | None:
        review = f"the review of {monitoring.record['provenance']['date']}"
        findings, answers = [], []
        if monitoring.identity == "differs":
            message = (
                f"This is not the model that was signed: its fingerprint differs from that in {review}. What follows "
                "sets one model against another's figures. Give the signed model, or have this one reviewed."
            )
            findings.append(Finding("other-model", "critical", message))
            answers.append("The model has been refitted, changed or replaced since it was signed.")
        if monitoring.is_other_reference:
            message = (
                f"The reference rows are not those of {review}, or are in another order. What this report calls signed "
                "was measured on them. Give the rows that were reviewed; verify says which columns differ."
            )
            findings.append(Finding("other-reference", "warning", message))
            answers.append("The reference rows do not have the recorded fingerprint.")
        return Section(" ".join(["No.", *answers]), findings=findings) if findings else None


MISMATCH = Entry("identity", PROJECT, kind=Mismatch, plugin=Mismatch())
