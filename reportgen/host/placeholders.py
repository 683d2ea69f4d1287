"""Text that stands where an answer should be, and is none."""

import re
import unicodedata
from collections.abc import Iterable

# "None" and "no" are not here, as they answer a question such as "Planned changes".
_STAND_IN = (
    r"t ?b ?[acd]|to ?dos?|fix ?me|wip|x{2,}|n ?a|nan|null|unknown|not known|pending|missing|blank|empty|placeholder"
    r"|later|coming soon|to (follow|come)|(work )?in progress|(fill|complete)( (me|this))?( in| out)?|change ?me"
    r"|(still |yet )?to be (added|advised|agreed|announced|completed|confirmed|decided|defined|determined|done"
    r"|filled( in)?|provided|supplied|written)"
    r"|not (yet )?(available|decided|defined|done|provided|set|specified|supplied|written)( yet)?"
    r"|(insert|enter|add|your) (\w+ ){0,3}here|text here|lorem ipsum.*"
)
_ONLY_STAND_INS = re.compile(rf"({_STAND_IN})( ({_STAND_IN}))*")
# An answer that is put off: "To be confirmed by Risk". With more words, it may be describing a procedure.
_PUT_OFF = re.compile(
    r"((still |yet )?to be (advised|agreed|completed|confirmed|decided|defined|determined|provided|supplied|written)"
    r"|to follow) (by|with|from|after|once|in|at|later|soon)( \w+){0,3}"
    r"|(awaiting|pending) (\w+ ){0,2}(approval|confirmation|input|review|sign off)( (by|from)( \w+){1,3})?"
)
# A note to oneself: "TODO: ask Risk", "tbd by Legal", "[insert the purpose]", "<name>", "{{ purpose }}".
_REMINDER = re.compile(
    r"\W*((tb[cd]|todo|fixme)\s*($|[:;,.(\[\])>–—-]|(by|with|after|once|when|in|later|ask|add|fill|write)\b)"
    r"|to[ -]do\s*:|(?-i:TB[ACD]|TODO|FIXME)\s+(?-i:[a-z])).*"
    r"|\[(insert|enter|add|describe|your)\b[^\]]*\]|<[\w ]+>|\{\{[^{}]*\}\}",
    re.IGNORECASE | re.DOTALL,
)


def is_placeholder(text: str, samples: Iterable[str] = ()) -> bool:
    """Whether it is blank, only punctuation, "TBD" or the like, or one of the `samples` that a user was shown."""
    bare = _words_of(text)
    if not bare:
        return True
    is_stand_in = _ONLY_STAND_INS.fullmatch(bare) or _PUT_OFF.fullmatch(bare) or _REMINDER.fullmatch(text.strip())
    return bool(is_stand_in) or bare in map(_words_of, samples)


def _words_of(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))
