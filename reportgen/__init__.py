"""Turns a fitted model and its data into the report that a reviewer needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reportgen.data.column import Column as Column
    from reportgen.data.outcome import Outcome as Outcome
    from reportgen.document.block_records import Status as Status
    from reportgen.document.blocks import Block as Block
    from reportgen.document.blocks import Bullets as Bullets
    from reportgen.document.blocks import Figure as Figure
    from reportgen.document.blocks import Heading as Heading
    from reportgen.document.blocks import Image as Image
    from reportgen.document.blocks import KeyFigure as KeyFigure
    from reportgen.document.blocks import Section as Section
    from reportgen.document.blocks import Table as Table
    from reportgen.document.blocks import Text as Text
    from reportgen.document.findings import Finding as Finding
    from reportgen.document.findings import Level as Level
    from reportgen.document.inline import Emphasis as Emphasis
    from reportgen.document.inline import Link as Link
    from reportgen.document.inline import RichText as RichText
    from reportgen.errors import InputError as InputError
    from reportgen.errors import Skip as Skip
    from reportgen.explainer import Contributions as Contributions
    from reportgen.explainer import Explainer as Explainer
    from reportgen.explainer import Interaction as Interaction
    from reportgen.host.concluding import FinishedSection as FinishedSection
    from reportgen.host.concluding import ReportedFinding as ReportedFinding
    from reportgen.host.context import Context as Context
    from reportgen.host.plugin import Plugin as Plugin
    from reportgen.host.plugin import hookimpl as hookimpl
    from reportgen.workflows.case.run import Case as Case
    from reportgen.workflows.case.run import case as case
    from reportgen.workflows.comparison.contenders import Comparison as Comparison
    from reportgen.workflows.comparison.contenders import Contender as Contender
    from reportgen.workflows.comparison.run import compare as compare
    from reportgen.workflows.explain import explain as explain
    from reportgen.workflows.monitoring.run import monitor as monitor
    from reportgen.workflows.monitoring.windows import ColumnShift as ColumnShift
    from reportgen.workflows.monitoring.windows import Monitoring as Monitoring
    from reportgen.workflows.monitoring.windows import Move as Move
    from reportgen.workflows.monitoring.windows import Shift as Shift
    from reportgen.workflows.monitoring.windows import Window as Window
    from reportgen.workflows.reasons.run import reasons as reasons
    from reportgen.workflows.recourse.run import recourse as recourse
    from reportgen.workflows.report import Report as Report
    from reportgen.workflows.verify import verify as verify
    from reportgen.workflows.verifying.checks import Verification as Verification

# Imported on first use, so that `reportgen --help` does not wait for pandas and numba.
_NAMES = {
    "columns": ["Column"],
    "workflows.case.run": ["Case", "case"],
    "workflows.comparison.contenders": ["Comparison", "Contender"],
    "workflows.comparison.run": ["compare"],
    "workflows.monitoring.run": ["monitor"],
    "workflows.monitoring.windows": ["ColumnShift", "Monitoring", "Move", "Shift", "Window"],
    "workflows.reasons.run": ["reasons"],
    "workflows.recourse.run": ["recourse"],
    "document.blocks": ["Block", "Bullets", "Figure", "Heading", "Image", "KeyFigure", "Section", "Table", "Text"],
    "document.block_records": ["Status"],
    "document.inline": ["Emphasis", "Link", "RichText"],
    "document.findings": ["Finding", "Level"],
    "data.outcome": ["Outcome"],
    "errors": ["InputError", "Skip"],
    "explainer": ["Contributions", "Explainer", "Interaction"],
    "host.concluding": ["FinishedSection", "ReportedFinding"],
    "host.context": ["Context"],
    "host.plugin": ["Plugin", "hookimpl"],
    "workflows.verify": ["verify"],
    "workflows.verifying.checks": ["Verification"],
    "workflows.explain": ["explain"],
    "workflows.report": ["Report"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    from reportgen.workflows.sweeping import sweeping_rarely

    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
        with sweeping_rarely():
            return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
