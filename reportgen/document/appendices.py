"""The words of the appendices: methods, provenance and clause maps."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from reportgen import words
from reportgen.data.column import label_of
from reportgen.document import validation
from reportgen.document.parts import ClauseRow, ClauseTable, Fact, FactSheet, Methods, Paragraph, Place, Span, led
from reportgen.document.record import ClauseAnswer, ComparedModel, ModelProvenance, PluginRecord, Provenance, Record
from reportgen.document.seal import short_form

Label = Callable[[Hashable], str]

# Parts that every report has, by their anchors.
FIXED_PARTS = {"findings": "Findings", "methods": "Appendix A", "provenance": "Appendix B"}

_LONGEST_SETTING = 85
_ROOM_FOR_INPUTS = 8000  # characters, or about a page
_OWN_ROLES = ("offset", "predictions")  # those in which compared models may differ
_NO_CAUSE = "It does not show that a column causes the outcome."
_NO_BREAK = "\u00a0"


def methods(record: Record) -> Methods:
    made = record.provenance
    if made.models:
        paragraphs = [led(f"Route of “{model.name}”.", _route(model)) for model in made.models]
        paragraphs.append(led("Scope.", f"The report describes what the models do on these rows. {_NO_CAUSE}"))
    else:
        paragraphs = [led("Route.", f"{_route(made)} The report describes what the model does. {_NO_CAUSE}")]
    ran = [section for section in record.sections if section.status == "ok" and section.methods]
    paragraphs += [led(f"{section.title}.", section.methods) for section in ran]
    return Methods(Place("methods", "A", "Methods and their limits"), paragraphs)


def _route(made: ModelProvenance) -> str:
    if made.route == "given":
        return f"{made.route_reason} Nothing here says how the model uses its inputs."
    if made.route == "predict":
        return f"The model was examined through its own predict. {made.route_reason}"
    if not made.tolerance:
        return made.route_reason
    return (
        f"{made.route_reason} The largest difference found was under one part in "
        f"{words.number(1 / made.tolerance)} of the predictions' size."
    )


def provenance(record: Record, headings: Mapping[str, str], label: Label) -> FactSheet:
    made = record.provenance
    of_rows = [
        Fact("Rows", _text(" ".join(_rows(made, label)))),
        Fact("Seed", _text(f"{made.seed}, for every sample and shuffle")),
    ]
    if made.models:
        facts = [fact for model in made.models for fact in _compared(model, made.models, headings, label)]
        facts += [*of_rows, *_training_fingerprint(made)]
    else:
        facts = [
            *_model(made),
            _inputs(made, label, anchor="inputs"),
            *of_rows,
            *_measured(made, headings),
            *_training_fingerprint(made),
            *_signed_review(made),
        ]
    facts += [
        Fact("To check them", [Span(f"reportgen verify REPORT {_flags_to_verify(made)}", code=True)]),
        Fact("Versions", _text(_pairs(made.versions))),
        Fact("Plugins and options", _joined([_plugin(one) for one in (*made.plugins, *made.silent_plugins)], "; ")),
        Fact("Data on single rows", _text(_single_rows(record, label)), "row-level"),
    ]
    return FactSheet(Place("provenance", "B", "Settings and provenance"), [fact for fact in facts if fact.value])


def clause_tables(record: Record, places: Mapping[str, Place], headings: Mapping[str, str]) -> list[ClauseTable]:
    """`places` has the place of each section, by its name."""
    tables = []
    for position, clause_map in enumerate(record.clauses, 1):
        statuses = Counter(clause.status for clause in clause_map.clauses)
        summary = (
            f"Of {words.count(statuses.total(), 'point')}, the report computes {statuses['computed']}, "
            f"people supplied {statuses['supplied']}, and {words.count(statuses['missing'], 'is', 'are')} "
            "missing in whole or in part. This shows where to look. "
            "It does not judge whether an answer is good enough, and it is not legal advice."
        )
        number = f"C{position}" if len(record.clauses) > 1 else "C"
        table = ClauseTable(
            place=Place(f"clauses-{position}", number, clause_map.title),
            summary=summary,
            note=f"{clause_map.edition} The map is dated {clause_map.date}.",
            headers=("Clause", "What it asks for, in short", "Status", "Where, or what is lacking"),
            rows=[_clause_row(clause, places, headings) for clause in clause_map.clauses],
        )
        tables.append(table)
    return tables


def _clause_row(clause: ClauseAnswer, places: Mapping[str, Place], headings: Mapping[str, str]) -> ClauseRow:
    def link_to(name: str) -> Span:
        if name in FIXED_PARTS:
            return Span(FIXED_PARTS[name], link=name)
        return Span(f"Section{_NO_BREAK}{places[name].number}", link=places[name].anchor)

    def link_to_field(name: str) -> Span:
        if name in headings:
            return Span(headings[name], link=f"owner-{name}")
        return Span(f"The validator's {name.removeprefix('validator.')}", link=validation.PLACE.anchor)

    links = [*map(link_to, clause.sections), *map(link_to_field, clause.owner)]
    lacks = [f"Lacks {', '.join(clause.lacks)}."] if clause.lacks else []
    return ClauseRow(clause, _joined([[link] for link in links], ", "), " ".join([*lacks, *clause.caveats]))


def _rows(made: Provenance, label: Label) -> Iterator[str]:
    counts = [f"{words.count(made.rows, 'row')} under review"]
    if made.rows_set_aside:
        counts.append(f"{words.count(made.rows_set_aside, 'other')} set aside")
    if made.training_rows:
        counts.append(words.count(made.training_rows, "training row"))
    yield f"{', '.join(counts)}."
    if made.time is not None:
        yield f"Time: {label(made.time)}."
    if made.groups:
        yield f"Groups: {', '.join(map(label, made.groups))}."
    if made.weights is not None:
        yield f"Weights: {label(made.weights)}."
    yield from _roles(made, ["exposure", "entity", "benchmark"], label)
    if not made.models:
        yield from _roles(made, _OWN_ROLES, label)
        yield from _reading(made)


def _roles(made: ModelProvenance, roles: Sequence[str], label: Label) -> Iterator[str]:
    for role in roles:
        if (name := getattr(made.use, role)) is not None:
            yield f"{role.capitalize()}: {label(name)}."


def _reading(made: ModelProvenance) -> Iterator[str]:
    if reading := _settings(made.reading or {}):
        yield f"Read with {reading}."


def _model(made: ModelProvenance) -> Iterator[Fact]:
    model = made.model
    steps = f"{' → '.join(model.steps)} ({model.library})" if model.steps else "Not given"
    # None is a setting too, such as no limit on depth.
    main = {name: str(value) for name, value in model.main_settings.items()}
    others = {name: value for name, value in model.parameters.items() if main.get(name) != str(value)}
    yield Fact("Model", _text(steps))
    yield Fact("Main settings", _text(_settings(main)))
    yield Fact("Also set" if main else "Settings", _text(_settings(others)))
    yield Fact("Objective", _text(model.objective))


def _inputs(made: ModelProvenance, label: Label, room: int = _ROOM_FOR_INPUTS, anchor: str = "") -> Fact:
    """Every one by its name in the data, in the model's order, as far as there is room."""
    names = []
    for column in made.columns:
        name, called = words.visible(label_of(column)), label(column)
        names.append(name if called == name else f"{name} ({called})")
        room -= len(names[-1]) + len(", ")
        if room < 0:
            break
    text = ", ".join(names)
    if rest := len(made.columns) - len(names):
        text += f" and {rest:,} more. The report's JSON lists them all, under “columns” in its provenance."
    if made.route == "given":
        others = f" Other columns in the table ({len(made.columns):,}): {text}" if made.columns else ""
        return Fact("Inputs", _text(f"Not known, as only its scores were given.{others}"), anchor)
    # Not "read": a function or a pipeline may be handed every column, and use only one.
    return Fact(f"Inputs passed ({len(made.columns):,})", _text(text), anchor)


def _measured(made: ModelProvenance, headings: Mapping[str, str]) -> Iterator[Fact]:
    metrics = {headings[name]: words.number(value) for name, value in made.metrics.items() if value is not None}
    if isinstance(made, Provenance) and made.signed is not None:
        of_scores = {name: metrics.pop(name) for name in [headings["mean_prediction"]] if name in metrics}
        yield Fact("On all the new rows", _text(_pairs(of_scores)))
        yield Fact("On new rows with an outcome", _text(_pairs(metrics)))
    else:
        yield Fact("On all rows reviewed", _text(_pairs(metrics)))
    found = made.fingerprints
    model = Span(found.model, code=True) if found.model else Span("None: the model could not be fingerprinted.")
    if made.route != "given":
        yield Fact("Model fingerprint", [model])
    yield Fact("Data fingerprint", [Span(found.data.sha256, code=True)])


def _training_fingerprint(made: Provenance) -> Iterator[Fact]:
    """A comparison has one table of training rows, and does not know which model was fitted on which of them."""
    if train := made.fingerprints.train:
        whose = [Span(" (of the rows given for all models; which saw which is not known)")] if made.models else []
        yield Fact("Training fingerprint", [Span(train.sha256, code=True), *whose])


def _signed_review(made: Provenance) -> Iterator[Fact]:
    if (signed := made.signed) is not None:
        seal = f", sealed {short_form(signed.seal)}" if signed.seal else ""
        rows = words.count(signed.rows, "row")
        about = f"“{signed.title}”, dated {signed.date}{seal}, on {rows} with the fingerprint "
        yield Fact("Signed review", [Span(about), Span(signed.fingerprints.data.sha256, code=True)])


def _compared(
    made: ComparedModel, models: Sequence[ComparedModel], headings: Mapping[str, str], label: Label
) -> Iterator[Fact]:
    """Its name is in the first label, and the facts that follow are its own."""
    description, *settings = _model(made)
    yield Fact(f"Model “{made.name}”", description.value)
    yield from settings
    inputs = _inputs(made, label, _ROOM_FOR_INPUTS // len({str(model.columns) for model in models}))
    alike = (model for model in models if (model.route == "given") == (made.route == "given"))
    first = next(model for model in alike if model.columns == made.columns)
    is_repeat = first is not made and made.columns
    yield Fact(inputs.label, _text(f"As for “{first.name}”.")) if is_repeat else inputs
    yield Fact("Also given", _text(" ".join([*_roles(made, _OWN_ROLES, label), *_reading(made)])))
    yield from _measured(made, headings)


def _flags_to_verify(made: Provenance) -> str:
    models: Sequence[ModelProvenance] = made.models
    files = [model for model in models or [made] if model.route != "given" and not made.baseline]
    train = ["--train FILE"] if made.training_rows and not made.baseline else []
    return " ".join([*("--model FILE" for _ in files), "--data FILE", *train])


def _plugin(plugin: PluginRecord) -> Paragraph:
    origin = "" if plugin.origin == "reportgen" else f"({f'{plugin.origin} {plugin.version}'.strip()})"
    details = [Span(f" {detail}") for detail in (origin, _settings(plugin.options)) if detail]
    return [Span(plugin.name, strong=True), *details]


def _single_rows(record: Record, label: Label) -> str:
    privacy = record.provenance.privacy
    sentences = [f"{one.title} shows {one.row_level.rstrip('.')}." for one in record.sections if one.row_level]
    if not sentences:
        return f"No section shows single rows{'' if privacy.row_level else ', as the owner chose'}."
    if privacy.case_label is not None:
        sentences.append(f"Cases are named by {label(privacy.case_label)}, as the owner chose.")
    return " ".join(sentences)


def _settings(values: Mapping[str, Any]) -> str:
    texts = {name: str(value) for name, value in values.items() if value not in (None, [], {}, "")}
    return ", ".join(f"{name}={words.shortened([text], _LONGEST_SETTING)[0]}" for name, text in texts.items())


def _pairs(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name}{_NO_BREAK}{value}" for name, value in values.items())


def _text(text: str | None) -> Paragraph:
    return [Span(text)] if text else []


def _joined(items: Sequence[Paragraph], separator: str) -> Paragraph:
    return [span for item in items for span in (Span(separator), *item)][1:]
