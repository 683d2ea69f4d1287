"""The tables of the configuration that hold people's own words: the owner's and the validator's."""

import datetime
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
)

from reportgen.document.findings import Level
from reportgen.host import placeholders
from reportgen.host.settings import Settings

_DATE_FORMS = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y")  # none can be read two ways


class Signature(Settings):
    role: str
    name: str = ""
    attests: str = ""  # what signing says; without it, the usual words for the role


def _statement(heading: str, hint: str) -> str:
    return Field("", title=heading, description=hint)


class OwnerSettings(Settings):
    """What only the model's owner can say. A field has its heading in the report, and a hint for `reportgen init`."""

    model_config = ConfigDict(str_strip_whitespace=True)

    model_id: str = _statement("Model identifier", "Its name or number in your inventory.")
    version: str = _statement("Version", 'In quotes, such as "2.10".')
    previous_version: str = _statement("Earlier versions", "What this version replaces, and what changed.")
    provider: str = _statement("Provider", "The organisation that supplies the model.")
    owner: str = _statement("Owner", "Who answers for the model.")
    developer: str = _statement("Developer", "Who built it.")
    validator: str = _statement("Validator", "Who reviews it independently.")
    contact: str = _statement("Contact", "Where questions go.")
    tier: str = _statement("Risk rating", "How risky and how material you rate it.")
    exposure: str = _statement("Exposure", "How much rides on its output.")
    purpose: str = _statement("Purpose", "What the model is for.")
    population: str = _statement("Who or what it is applied to", "The people or things that it scores.")
    approved_use: str = _statement("Approved use", "The uses that have been signed off.")
    out_of_scope: str = _statement("Uses that are out of scope", "What it must not be used for.")
    role_in_decision: str = _statement(
        "The model's role in the decision", "Whether it decides or advises, and what else counts."
    )
    oversight: str = _statement("Human oversight", "Who can question or overrule it, and how.")
    limits: str = _statement("Known limits", "Where it is known to do badly.")
    risks: str = _statement("Risks and foreseeable misuse", "The harm that it could do, and to whom.")
    data_source: str = _statement(
        "Origin of the data", "Where the rows came from, what they cover and what they are like."
    )
    selection: str = _statement("Selection of the data", "Which rows were included or left out, and why.")
    label_definition: str = _statement("Definition of the target", "How the outcome was defined and recorded.")
    cleaning: str = _statement("Cleaning of the data", "What was corrected, filled in or removed.")
    development: str = _statement("Development", "How it was built, and with whose tools or models.")
    rationale: str = _statement("Design choices", "Why this kind of model, what it optimises and what was traded off.")
    assumptions: str = _statement("Assumptions", "What must hold for it to work.")
    metric_rationale: str = _statement("Choice of metrics", "Why these metrics suit this use.")
    user_testing: str = _statement(
        "Trials of the explanations", "How explanations were tried on the people who use them."
    )
    architecture: str = _statement("Architecture", "How it fits into the larger system.")
    compute: str = _statement("Computing resources", "What it needs for training and for running.")
    deployment: str = _statement("Deployment", "Its form of delivery, hardware, interfaces and instructions.")
    security: str = _statement("Security", "How it is protected from attack.")
    logging: str = _statement("Logs", "What is logged, and how logs are kept and read.")
    monitoring_plan: str = _statement("Monitoring", "What is watched, how often, and what prompts action.")
    maintenance: str = _statement("Lifetime and maintenance", "How long it should serve, and the upkeep that it needs.")
    planned_changes: str = _statement("Planned changes", "Changes decided in advance, such as regular retraining.")
    risk_management: str = _statement(
        "Risk management", "The system that manages its risks, or where that is described."
    )
    standards: str = _statement("Standards applied", "The standards followed, or what was done in their place.")
    declaration: str = _statement("Declaration of conformity", "Where to find it.")
    sign_off: tuple[Signature, ...] = Field(default=(), title="Sign-off")


OWNER_HEADINGS = {name: str(field.title) for name, field in OwnerSettings.model_fields.items()}

# What the starter file shows in place of people's words. Left as it is, such a text says nothing.
SAMPLES = {
    "response": "Why this finding is acceptable, or what will be done about it.",
    "comment": "What a reader should know about this section's answer.",
    "name": "Who validated the model.",
    "opinion": "Whether the model may be used, and for what.",
    "condition": "Something that must hold while the model is in use.",
    "message": "What the validator found, and what must be done.",
    "owner": "Who must do it.",
    "attests": "What this signature stands for.",
}
_HINTS = [field.description for field in OwnerSettings.model_fields.values() if field.description]


def is_placeholder(text: str) -> bool:
    return placeholders.is_placeholder(text, [*SAMPLES.values(), *_HINTS])


def _due(given: Any) -> Any:
    """A date in ISO form, or else the words as they are, such as "before the next release"."""
    if isinstance(given, datetime.date):
        return given.isoformat()[:10]
    if not isinstance(given, str):
        raise ValueError("it takes a date such as 2027-03-31, or words in quotes")
    for form in _DATE_FORMS:
        with suppress(ValueError):
            return datetime.datetime.strptime(given.strip(), form).date().isoformat()
    if re.fullmatch(r"\d{4}([-/])\d\d?\1\d\d?", given.strip()):
        raise ValueError(f"there is no such day as {given.strip()}")
    return given


Said = Annotated[str, AfterValidator(lambda text: "" if is_placeholder(text) else text.strip())]


class ValidatorFindingSettings(Settings):
    level: Annotated[Level, BeforeValidator(lambda name: str(name).lower())]
    message: Said
    owner: Said = ""  # who must put it right
    due: Annotated[Said, BeforeValidator(_due)] = ""
    closed: bool = False


class ValidatorSettings(Settings):
    """What the independent validator concludes."""

    name: Said = ""
    opinion: Said = ""
    conditions: Annotated[tuple[Said, ...], AfterValidator(lambda texts: tuple(filter(None, texts)))] = ()
    findings: tuple[ValidatorFindingSettings, ...] = ()

    @field_validator("conditions", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("findings", mode="before")
    @classmethod
    def _without_the_sample(cls, given: Any) -> Any:
        """One that says only "TBD" stays, as someone has set its level."""
        if not isinstance(given, list | tuple):
            return given
        return [one for one in given if not (isinstance(one, Mapping) and one.get("message") == SAMPLES["message"])]
