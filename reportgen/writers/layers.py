"""The user's and the plugins' templates, and whose fault it is when one fails."""

from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from traceback import extract_tb
from typing import Any

import jinja2
from jinja2.runtime import Context, Macro

from reportgen.errors import InputError
from reportgen.host.running import PluginRun, TemplateFault

Render = Callable[[Context], Iterator[str]]


@dataclass(frozen=True)
class _Override:
    name: str
    source: str
    file: str
    plugin: PluginRun | None  # None for the user's own


@dataclass(frozen=True, eq=False)
class _StandIn:
    """Equal to the function that it stands for, which `super()` looks for among a template's blocks."""

    original: Render
    render: Render

    def __call__(self, context: Context) -> Iterator[str]:
        return self.render(context)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.original


class TemplateLayers(jinja2.BaseLoader):
    """Looks in the user's folder, then in plugins. Each template that it gives owns up to an error raised within it."""

    def __init__(self, folder: Path | None, plugin_runs: Sequence[PluginRun] = ()) -> None:
        self._folder = folder
        self._loaders = [(plugin_run, plugin_run.loader) for plugin_run in plugin_runs if plugin_run.loader]
        self._found: dict[str, _Override | None] = {}
        self._fault: tuple[BaseException, _Override] | None = None

    @property
    def is_empty(self) -> bool:
        return not (self._folder or self._loaders)

    @property
    def sources(self) -> dict[str, str]:
        """Of the templates that have been asked for."""
        return {name: override.source for name, override in self._found.items() if override}

    def has_any(self, names: Iterable[str]) -> bool:
        return any(self._find(name) for name in names)

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        override = self._require(template)
        return override.source, override.file, None

    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        override = self._require(name)
        with self._running(override):
            template = super().load(environment, name, globals)
        template.root_render_func = self._watched(template.root_render_func, override)
        template.blocks = {block: self._watched(render, override) for block, render in template.blocks.items()}
        return template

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
            if self._fault is None or self._fault[0] is not error:
                raise
            culprit = self._fault[1]
            if culprit.plugin:
                raise TemplateFault(culprit.plugin, error) from error
            if culprit.name == spared:
                raise
            raise InputError(f"The template {culprit.file} {_described(error, culprit)}") from error

    @contextmanager
    def _running(self, override: _Override) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if self._fault is None or self._fault[0] is not error:
                self._fault = error, override
            raise

    def _render(self, render: Render, override: _Override, context: Context) -> Iterator[str]:
        with self._running(override):
            yield from render(context)
        # Its macros run later, from within whichever template imports them.
        for name in context.exported_vars:
            if isinstance(macro := context.vars[name], Macro):
                context.vars[name] = self._watched_macro(macro, override)

    def _watched(self, render: Render, override: _Override) -> Render:
        return _StandIn(render, partial(self._render, render, override))

    def _watched_macro(self, macro: Macro, override: _Override) -> Callable[..., str]:
        def watched(*args: Any, **kwargs: Any) -> str:
            with self._running(override):
                return macro(*args, **kwargs)

        return watched

    def _require(self, name: str) -> _Override:
        if override := self._find(name):
            return override
        raise jinja2.TemplateNotFound(name)

    def _find(self, name: str) -> _Override | None:
        if name not in self._found:
            self._found[name] = self._from_user(name) or self._from_plugins(name)
        return self._found[name]

    def _from_user(self, name: str) -> _Override | None:
        if self._folder is None:
            return None
        try:
            source, file, _ = jinja2.FileSystemLoader(self._folder, "utf-8-sig").get_source(jinja2.Environment(), name)
        except jinja2.TemplateNotFound:
            return None
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"Cannot read the template {self._folder / name} as UTF-8: {error}.") from error
        return _Override(name, source, file, None)

    def _from_plugins(self, name: str) -> _Override | None:
        for plugin_run, loader in self._loaders:
            try:
                source, _, _ = loader.get_source(jinja2.Environment(), name)
                if not isinstance(source, str):
                    raise TypeError(f"its loader gave a {type(source).__name__}, not the text of a template")
            except jinja2.TemplateNotFound:
                continue
            except (Exception, SystemExit) as error:
                raise TemplateFault(plugin_run, error) from error
            return _Override(name, source, f"{name} of the plugin {plugin_run.entry.name}", plugin_run)
        return None


def _described(error: BaseException, template: _Override) -> str:
    if isinstance(error, RecursionError):
        return f'calls itself without end. To build on the default, extend "default/{template.name}".'
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == template.file]
    where = f" at line {lines[-1]}" if lines else ""
    return f"failed{where}: {type(error).__name__}: {str(error).rstrip('.')}."
