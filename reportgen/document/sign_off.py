"""The lines to sign: for which report, and what each signature attests."""

import re

from reportgen.document.parts import Place, SignOff, Span
from reportgen.document.record import ModelProvenance, Record
from reportgen.document.seal import seal_of, short_form

_FINGERPRINT_DIGITS = 16
# The first pattern found in a role gives its words. None approves a model, as only the signer can word that.
_USUAL_WORDS = {
    r"\b(validat|independent)": "I have reviewed this report independently of the model's development.",
    r"\b(develop|modell?er|author\b|data scientist)": "This report was made from the model and the data that it names.",
    r"\b(model|business|product) owner\b|^owner$": (
        "I have read this report and its findings. What it gives as the owner's words is accurate, to the best of my "
        "knowledge."
    ),
}
_ANYONES_WORDS = "I have read this report and its findings."
_OF_OWN_PART = "The validator's part states my conclusions."


def sign_off(record: Record) -> SignOff | None:
    if "sign_off" not in record.owner or "sign_off" in record.placeholders:
        return None
    made = record.provenance
    seal = Span(short_form(seal_of(record)), code=True)
    note = [Span("For the report with the seal "), seal, Span(f", dated {made.date}, on ")]
    for position, model in enumerate(made.models):
        note += [Span(f"{'; and on ' if position else ''}“{model.name}”, "), *_signed(model)]
    note += [*([] if made.models else _signed(made)), Span(".")]
    rows = []
    for position, line in enumerate(record.owner["sign_off"]):
        said = {key: text for key, text in line.items() if f"sign_off.{position}.{key}" not in record.placeholders}
        role = said.get("role", "")
        rows.append((role, said.get("attests") or _usual_words(role, record), said.get("name", ""), "", ""))
    return SignOff(
        Place("owner-sign_off", "", "Sign-off"), note, ("Role", "Attests", "Name", "Signature", "Date"), rows
    )


def _usual_words(role: str, record: Record) -> str:
    role = role.strip().casefold()
    usual = next((text for pattern, text in _USUAL_WORDS.items() if re.search(pattern, role)), _ANYONES_WORDS)
    has_own_part = "validat" in role and record.validator.has_conclusions
    return f"{usual} {_OF_OWN_PART}" if has_own_part else usual


def _signed(made: ModelProvenance) -> list[Span]:
    if made.route == "given":
        return [Span("predictions that were given without their model")]
    if fingerprint := made.fingerprints.model:
        return [Span("the model whose fingerprint begins "), Span(fingerprint[:_FINGERPRINT_DIGITS], code=True)]
    return [Span("a model that could not be fingerprinted")]
