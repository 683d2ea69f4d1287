"""The record: a report's values and words, as its JSON holds them. These models both write and read it."""

# pydantic copies a mutable default for each instance.
# ruff: noqa: RUF012

from typing import Annotated, Any, Final, Literal, TypeAlias

from pydantic import Field

from reportgen.data.profile import Profile
from reportgen.document.block_records import BlockRecord
from reportgen.document.findings import Level
from reportgen.document.stored import Stored

FORMAT: Final = 2

ReportKind: TypeAlias = Literal["review", "comparison", "monitoring"]
Name: TypeAlias = Any  # of a column or a class: whatever the data calls it, as JSON
Rows: TypeAlias = list[dict[str, Any]]
Date: TypeAlias = Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d$")]


class FigureData(Stored):
    alt: str
    data: Rows


class SectionRecord(Stored):
    name: str
    title: str
    question: str
    status: Literal["ok", "skipped", "failed"]
    summary: str
    gaps: list[str]
    methods: str
    row_level: str
    blocks: list[BlockRecord]
    front: list[BlockRecord]
    tables: dict[str, Rows]
    figures: dict[str, FigureData]


class FindingRecord(Stored):
    code: str
    level: Level
    section: str
    features: list[Name]
    message: str
    evidence: str | None
    response: str | None
    value: float | None = None
    limit: float | None = None


class ValidatorFinding(Stored):
    level: Level
    message: str
    owner: str
    due: str  # an ISO date, or the validator's own words
    closed: bool


class ValidatorRecord(Stored):
    """The validator's own words. Nothing in it was computed."""

    name: str = ""
    opinion: str = ""
    conditions: list[str] = []
    findings: list[ValidatorFinding] = []

    @property
    def has_conclusions(self) -> bool:
        return bool(self.opinion or self.conditions or self.findings)


class ModelRecord(Stored):
    name: str
    library: str
    steps: list[str]
    parameters: dict[str, Any]
    objective: str | None = None
    main_settings: dict[str, Any] = {}  # defaults included


class TableFingerprint(Stored):
    sha256: str
    columns: list[str]


class Fingerprints(Stored):
    model: str | None
    data: TableFingerprint
    train: TableFingerprint | None


class PrivacyRecord(Stored):
    row_level: bool
    case_label: str | None


class HeldRows(Stored):
    """What the fingerprints are blind to, though a section may not be."""

    exact: str  # a digest of the columns' names, kinds and last digits
    others: list[str]  # a digest of the name of each column that has no role
    others_in_training: list[str]


class StyleRecord(Stored):
    """What the pages depend on besides the record."""

    colours: list[str] = []
    paper: str = "A4"
    pdf: str = "pdf/a-3a"
    logo: str | None = None  # SHA-256
    css: str | None = None
    templates: bool = False  # the owner's own
    clauses: list[str] = []  # the maps' names


class PluginRecord(Stored):
    name: str
    origin: str
    version: str
    options: dict[str, Any]
    files: dict[str, str] = {}  # the SHA-256 of each file that an option names, by its place: policy, extra[0]
    concludes: bool = False


class LeftOutPlugin(Stored):
    """One that did not run, though it has a table in the configuration or concluded the signed review."""

    name: str
    concludes: bool
    signed: bool

    def sentence(self) -> str:
        role = "concluded the signed review" if self.signed else "is set in the configuration"
        return f"The {self.name} plugin {role}, but was not run."


class UseRecord(Stored):
    """How the model is used, as far as that was said."""

    threshold: float | None = None
    adverse: Name = None
    adverse_class: Name = None
    exposure: Name = None
    offset: Name = None
    target_transform: Literal["log", "log1p"] | None = None
    entity: Name = None
    benchmark: Name = None
    predictions: Name = None
    protected: list[Name] = []


class ModelProvenance(Stored):
    """What may differ from one model to another on the same rows."""

    model: ModelRecord
    task: Literal["regression", "binary", "multiclass"]
    classes: list[Name]
    output: Name
    route: str
    route_reason: str
    tolerance: float | None
    columns: list[Name]
    sparse: bool
    reading: dict[str, Any] | None
    training_roles: list[Name]
    use: UseRecord = UseRecord()
    notes: list[str]
    fingerprints: Fingerprints
    metrics: dict[str, float | None]
    version_mismatch: str | None = None  # between the model's file and the library that loaded it
    held: HeldRows | None = None


class ComparedModel(ModelProvenance):
    name: str


class SignedReport(Stored):
    """The review that a monitoring report follows."""

    title: str
    date: Date
    seal: str | None  # format 1 had none
    rows: int
    columns: list[Name]
    weights: Name
    time: Name = None
    groups: list[Name] = []
    protected: list[Name] = []
    entity: Name
    benchmark: Name = None
    fingerprints: Fingerprints
    identity: Literal["same", "differs", "unchecked"]  # of the monitored model with the signed one
    is_other_reference: bool
    metric: str | None = None  # the headline, if the review chose one


class Provenance(ModelProvenance):
    """What the report was made from. In a comparison, the keys of a single model are the incumbent's."""

    date: Date
    seed: int
    baseline: bool
    target: str | None
    rows: int
    rows_set_aside: int
    training_rows: int | None
    has_y: bool
    has_y_train: bool
    dropped: list[str]
    time: Name
    after_training: bool
    repeated_rows: int | None = None  # that repeat a training row beyond chance; None if that was not checked
    groups: list[Name]
    weights: Name
    switched_off: list[str] = []
    left_out: list[LeftOutPlugin] = []
    versions: dict[str, str]
    privacy: PrivacyRecord
    plugins: list[PluginRecord]
    silent_plugins: list[PluginRecord] = []  # other packages' plugins that added no section, such as a house style
    style: StyleRecord = StyleRecord()
    models: list[ComparedModel] = []  # of a comparison, the incumbent first
    signed: SignedReport | None = None
    signed_gates: list[PluginRecord] = []  # the plugins that concluded that review


class ClauseAnswer(Stored):
    reference: str
    asks: str
    status: Literal["computed", "supplied", "missing"]
    sections: list[str]
    owner: list[str]
    lacks: list[str]
    caveats: list[str] = []


class ClauseMapRecord(Stored):
    title: str
    edition: str
    date: Date
    clauses: list[ClauseAnswer]


class Record(Stored):
    """A report by reportgen."""

    format: Literal[2] = FORMAT
    original_format: Literal[1, 2] = FORMAT
    seal: str | None = None  # SHA-256 of all the rest; format 1 had none
    kind: ReportKind = "review"
    title: str
    introduction: str
    findings: list[FindingRecord]
    sections: list[SectionRecord]
    owner: dict[str, Any]
    columns: dict[str, dict[str, Any]]
    thresholds: dict[str, float]
    responses: dict[str, str]
    placeholders: list[str] = []  # the owner's fields that hold only "TBD" or the like
    comments: dict[str, str] = {}
    validator: ValidatorRecord = ValidatorRecord()
    provenance: Provenance
    clauses: list[ClauseMapRecord]
    profile: Profile | None = None  # of a review's rows; a monitoring report repeats the signed one
