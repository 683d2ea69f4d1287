"""Turns a fitted model and its data into the report that a reviewer needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reportgen.columns import Column as Column
    from reportgen.content import Block as Block
    from reportgen.content import Figure as Figure
    from reportgen.content import Finding as Finding
    from reportgen.content import Heading as Heading
    from reportgen.content import KeyFigure as KeyFigure
    from reportgen.content import Level as Level
    from reportgen.content import Section as Section
    from reportgen.content import Table as Table
    from reportgen.content import Text as Text
    from reportgen.decisions.case import Case as Case
    from reportgen.decisions.case import case as case
    from reportgen.decisions.reasons import reasons as reasons
    from reportgen.errors import InputError as InputError
    from reportgen.explainer import Contributions as Contributions
    from reportgen.explainer import Explainer as Explainer
    from reportgen.explainer import Interaction as Interaction
    from reportgen.host.context import Context as Context
    from reportgen.host.plugin import Plugin as Plugin
    from reportgen.host.plugin import Skip as Skip
    from reportgen.host.plugin import hookimpl as hookimpl
    from reportgen.report import Report as Report
    from reportgen.report import explain as explain
    from reportgen.verification import Verification as Verification
    from reportgen.verification import verify as verify

# Imported on first use, so that `reportgen --help` does not wait for pandas and numba.
_NAMES = {
    "columns": ["Column"],
    "content": ["Block", "Figure", "Finding", "Heading", "KeyFigure", "Level", "Section", "Table", "Text"],
    "decisions.case": ["Case", "case"],
    "decisions.reasons": ["reasons"],
    "errors": ["InputError"],
    "explainer": ["Contributions", "Explainer", "Interaction"],
    "host.context": ["Context"],
    "host.plugin": ["Plugin", "Skip", "hookimpl"],
    "report": ["Report", "explain"],
    "verification": ["Verification", "verify"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
        return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
