"""The contract between the host and a plugin."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

import pluggy

from reportgen.errors import InputError, suggest

if TYPE_CHECKING:
    from jinja2 import BaseLoader

    from reportgen.document.blocks import Section
    from reportgen.document.record import ReportKind
    from reportgen.host.concluding import FinishedSection
    from reportgen.host.context import Context
    from reportgen.metrics import Metric
    from reportgen.models.adapters import Adapter
    from reportgen.workflows.comparison.contenders import Comparison
    from reportgen.workflows.monitoring.windows import Monitoring

PROJECT = "reportgen"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

# A plugin serves each kind of report whose hook it has.
SECTION_HOOKS: "dict[ReportKind, str]" = {
    "review": "section",
    "comparison": "comparison_section",
    "monitoring": "monitoring_section",
}


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False, field_specifiers=(field,))
class Plugin:
    """Subclass it to add a section. Annotated fields are the plugin's options."""

    title: ClassVar[str] = ""
    question: ClassVar[str] = ""  # what the section answers
    position: ClassVar[int] = 500  # sections come in this order unless the user lists them

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, kind in (("title", str), ("question", str), ("position", int)):
            if not isinstance(getattr(cls, name), kind):
                raise TypeError(f"{cls.__name__}.{name} must be of type {kind.__name__}.")
        # pluggy hashes plugins, so they compare by identity.
        dataclass(frozen=True, kw_only=True, eq=False)(cls)
        if "enabled" in [option.name for option in option_fields(cls)]:
            raise TypeError(f"{cls.__name__} cannot have an option named enabled: that is every plugin's switch.")

    def __new__(cls, /, *_: Any, **options: Any) -> Self:
        known = [option.name for option in option_fields(cls)]
        for name in options:
            if name not in known:
                raise InputError(f"{cls.__name__} has no option {name!r}. {suggest(name, known)}")
        return super().__new__(cls)


def option_fields(kind: type[Plugin]) -> tuple[Field[Any], ...]:
    return tuple(option for option in fields(kind) if option.init) if is_dataclass(kind) else ()


class Hooks:
    """What a plugin may implement, each marked with `@hookimpl`."""

    @hookspec
    def section(self, ctx: "Context") -> "Section | None":
        """The plugin's section in a review of one model, or None if nothing was asked of it."""

    @hookspec
    def comparison_section(self, comparison: "Comparison") -> "Section | None":
        """The same for a comparison of several models."""

    @hookspec
    def monitoring_section(self, monitoring: "Monitoring") -> "Section | None":
        """The same for a signed model on new rows."""

    @hookspec
    def conclude(
        self, ctx: "Context | Comparison | Monitoring", sections: "Mapping[str, FinishedSection]"
    ) -> "Section | None":
        """A section made from the finished ones, in a report of any kind. It can add to them but change none."""

    @hookspec
    def metrics(self) -> "list[Metric] | None":
        """Metrics of the plugin's own, which then work wherever a built-in one does."""

    @hookspec
    def template_loader(self) -> "BaseLoader | None":
        """A Jinja loader for the plugin's own `sections/<name>.html`."""

    @hookspec
    def adapters(self) -> "list[Adapter] | None":
        """An adapter for each model library that the plugin knows."""
