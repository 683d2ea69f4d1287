"""Which padded texts are levels in their own right, for a model that lists none."""

from collections.abc import Collection, Mapping

from reportgen.files.cells.text import ABSENT
from reportgen.models.schema import Expected


def kept_as_written(expected: Expected, tidied: Mapping[str, str]) -> Collection[str]:
    """Of texts that tidying would change, each given with what it would become."""
    known = expected.recognised([*tidied, *tidied.values()]) if expected.recognised else ()
    trained = expected.in_training() if expected.in_training else ()

    def is_kept(written: str, tidy: str) -> bool:
        if written in known:
            return True
        if written in trained and tidy not in ABSENT:
            # If the model knows a spelling that its training rows lack, they were tidied before it was fitted.
            return tidy in trained or tidy not in known
        # Such a model need not recognise every level that sways it, so it is given what its owner would give it.
        return expected.recognised is not None and tidy not in known and tidy not in trained

    return {written for written, tidy in tidied.items() if is_kept(written, tidy)}
