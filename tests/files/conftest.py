import pytest

from reportgen.errors import InputError
from reportgen.files.tables import ReadOptions, read_table
from reportgen.models.schema import Schema


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file. Keywords go to ReadOptions if it has them, and else to read_table."""

    def read(content, columns=None, *, name="data.csv", classes=(), **keywords):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        options = {key: keywords.pop(key) for key in list(keywords) if key in ReadOptions.__annotations__}
        return read_table(
            path, schema=Schema(columns or {}, classes=classes), options=ReadOptions(**options), **keywords
        )

    return read


@pytest.fixture
def refusal(read):
    """The message with which such a file is refused."""

    def refusal(*arguments, **keywords):
        with pytest.raises(InputError) as caught:
            read(*arguments, **keywords)
        return str(caught.value)

    return refusal
