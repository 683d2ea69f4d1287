"""Puts a case's sentences and tables in the order of its page."""

from reportgen.document.block_records import KeyFigureBlock
from reportgen.document.case import Answer, CasePage
from reportgen.document.parts import Paragraph, Span
from reportgen.host.statements import OwnerSettings
from reportgen.workflows.case.wording import Script

_SCOPE = (
    "This page covers the model only, not any rule or judgement applied beside it, and is not a legal notice. "
    "It says what moved the prediction, not what causes the outcome."
)
_NO_FACTORS = "They cannot be worked out, as there are too few other cases to compare this one with."


def case_page(script: Script, owner: OwnerSettings) -> CasePage:
    factors = script.factors()
    protected = " ".join(script.protected().values())
    remarks = [[Span(remark)] for remark in (protected, "" if factors else _NO_FACTORS) if remark]
    answers = [
        Answer("What are the main factors?", remarks, factors, ["This case"], caution=bool(protected)),
        Answer("How sure is the model?", [[Span(script.certainty())]]),
        Answer(
            "Is this case outside the model's experience?",
            [[Span(script.experience())]],
            caution=bool(script.unusual()),
        ),
        Answer("What part does the model play in the decision?", _role(owner)),
    ]
    if recourse := script.recourse():
        answers.insert(1, Answer("What would have changed the answer?", [[Span(recourse)]]))
    if script.other is not None:
        question = f"Why does it differ from {script.other}?"
        contrast = Answer(question, [[Span(script.contrast_answer())]], script.contrast(), ["That case", "This case"])
        answers.insert(0, contrast)
    key_figures = [KeyFigureBlock(**vars(figure)) for figure in script.key_figures()]
    return CasePage(key_figures, script.answer(), answers, f"{_SCOPE} {script.method()}")


def _role(owner: OwnerSettings) -> list[Paragraph]:
    role = [
        Span(owner.role_in_decision, quoted=True) if owner.role_in_decision else Span("The model's owner has not said.")
    ]
    if owner.purpose:
        role += [Span(" The model's purpose: "), Span(owner.purpose, quoted=True)]
    return [role, [Span("Contact: "), Span(owner.contact, quoted=True)]] if owner.contact else [role]
