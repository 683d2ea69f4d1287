"""Where templates come from, and whose fault it is when one fails."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import jinja2

from reportgen.errors import InputError
from reportgen.host.running import Outcome, TemplateFault

PACKAGE = "reportgen_templates"


class Layers(jinja2.BaseLoader):
    """Looks in the user's folder, then in plugins, then in the defaults, which are also there as `default/...`."""

    def __init__(self, folder: Path | None, outcomes: Sequence[Outcome]) -> None:
        self._folder, self._outcomes = folder, outcomes
        defaults = jinja2.PackageLoader(PACKAGE, ".")
        self._defaults = jinja2.ChoiceLoader([defaults, jinja2.PrefixLoader({"default": defaults})])
        # By the file name that a traceback shows: the plugin that gave a template, or its name in the user's folder.
        self._sources: dict[str, Outcome | str] = {}

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str | None, Callable[[], bool]]:
        if self._folder:
            try:
                source, file, _ = jinja2.FileSystemLoader(self._folder, "utf-8-sig").get_source(environment, template)
            except jinja2.TemplateNotFound:
                pass
            except (OSError, UnicodeDecodeError) as error:
                raise InputError(f"Cannot read the template {self._folder / template} as UTF-8: {error}.") from error
            else:
                self._sources[file] = template
                return source, file, lambda: True
        for outcome in self._outcomes:
            if found := self._from_plugin(outcome, environment, template):
                return found
        return *self._defaults.get_source(environment, template)[:2], lambda: True

    @contextmanager
    def blaming(self, spared: str = "") -> Iterator[None]:
        """Lays an error at the door of the innermost template that is not a default.

        A plugin's is a `TemplateFault`. The user's is bad input, except the `spared` one, which serves one section.
        """
        try:
            yield
        except (TemplateFault, InputError):
            raise
        except (Exception, SystemExit) as error:
            for frame in reversed(traceback.extract_tb(error.__traceback__)):
                source = self._sources.get(frame.filename)
                if isinstance(source, Outcome):
                    raise TemplateFault(source, error) from error
                if source == spared:
                    break
                if source is not None:
                    raise InputError(f"The template {frame.filename} {_fault(error, frame.lineno, source)}") from error
            raise

    def _from_plugin(
        self, outcome: Outcome, environment: jinja2.Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]] | None:
        if outcome.loader is None:
            return None
        try:
            source, _, _ = outcome.loader.get_source(environment, template)
            if not isinstance(source, str):
                raise TypeError(f"its loader gave a {type(source).__name__}, not the text of a template")
        except jinja2.TemplateNotFound:
            return None
        except (Exception, SystemExit) as error:
            raise TemplateFault(outcome, error) from error
        file = f"{template} of the plugin {outcome.entry.name}"
        self._sources[file] = outcome
        return source, file, lambda: outcome.loader is not None


def _fault(error: BaseException, line: int | None, name: str) -> str:
    if isinstance(error, RecursionError):
        return f'calls itself without end. To build on the default, extend "default/{name}".'
    return f"failed at line {line}: {type(error).__name__}: {str(error).rstrip('.')}."
