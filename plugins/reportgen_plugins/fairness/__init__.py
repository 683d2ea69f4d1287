"""How the groups of each protected column are treated, and where a gap between them comes from."""

from dataclasses import field
from typing import Annotated

from pydantic import Field, FiniteFloat

from reportgen import Context, InputError, Plugin, Section, hookimpl
from reportgen.errors import suggest
from reportgen_plugins.fairness import exhibits, findings
from reportgen_plugins.fairness.compute.audit import audit_column


class Fairness(Plugin):
    """Impact ratios by protected group, decisions that turn on a protected column, and inputs that stand in for one."""

    title = "Fairness"
    question = "Does a protected group get the favourable outcome less often, and why?"
    position = 420

    ratio: Annotated[float, Field(gt=0, le=1)] = 0.8
    proxy_auc: Annotated[float, Field(gt=0.5, lt=1)] = 0.7
    bands: dict[str, list[FiniteFloat]] = field(default_factory=dict)

    @hookimpl
    def section(self, ctx: Context) -> Section | None:
        self._check_bands(ctx)
        if not ctx.use.protected:
            return None
        audits = [
            audit_column(ctx, name, bands=self.bands.get(str(name), []), limit=self.ratio, proxy_auc=self.proxy_auc)
            for name in ctx.use.protected
        ]
        return Section(
            findings.summary(ctx, audits),
            exhibits.blocks(ctx, audits, self.proxy_auc),
            findings.raised(ctx, audits, self.proxy_auc),
            front=exhibits.front(ctx, audits),
            gaps=findings.gaps(ctx, audits),
            methods=exhibits.methods(audits),
        )

    def _check_bands(self, ctx: Context) -> None:
        protected = {str(name): name for name in ctx.use.protected}
        for name in self.bands:
            if name not in protected:
                raise InputError(
                    f"plugins.fairness.bands names {name!r}, which is not protected. {suggest(name, protected)}"
                )
            if ctx.column(protected[name]).kind != "number":
                raise InputError(f"plugins.fairness.bands names {name!r}, which does not hold numbers. Leave it out.")
