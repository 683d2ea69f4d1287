"""Files that are not UTF-8: the model's levels judge how they were read."""

from pathlib import Path

import pytest

from reportgen.errors import InputError
from reportgen.files.tables import ReadOptions, read_table
from reportgen.models.schema import Expected, Schema
from tests.files.houses import assert_read_rightly, houses

pytestmark = pytest.mark.usefixtures("own_folder")

CITIES = {
    "cp1250": ["Łódź", "Kraków", "Gdynia"],  # Windows-1252 reads the last two rightly
    "cp1251": ["Москва", "Казань", "Омск"],
    "shift_jis": ["東京、港", "大阪", "札幌"],  # with a byte that Windows-1252 lacks
    "gbk": ["北京", "上海", "深圳"],
    "mac_roman": ["Zürich", "Köln", "Bern"],
}


@pytest.mark.parametrize("name", ["houses.csv", "houses.csv.gz"])
@pytest.mark.parametrize("encoding", CITIES)
def test_another_encoding_is_refused_until_it_is_named(rng, encoding, name):
    table, model = houses(rng, CITIES[encoding])
    table.to_csv(name, index=False, encoding=encoding)
    with pytest.raises(InputError, match=r"Column 'city' has '.*--encoding"):
        assert_read_rightly(name, table, model)
    assert_read_rightly(name, table, model, reading=ReadOptions(encoding=encoding))


@pytest.mark.filterwarnings("error")
def test_known_levels_confirm_windows_1252(read):
    columns = {"city": Expected("text", ("Zürich",)), "price": Expected("number")}
    table = read("city,price,note\nZÜRICH,€1\xa0200,é\nOslo\xa0,€3,\n".encode("cp1252"), columns)
    assert table[["city", "price"]].to_dict("list") == {"city": ["Zürich", "Oslo"], "price": [1200, 3]}


def test_class_labels_are_checked_too(refusal):
    content = "x,y\n1,да\n".encode("cp1251")
    assert "Column 'y'" in refusal(content, {"x": Expected("number")}, target="y", classes=("да", "нет"))


@pytest.mark.parametrize("schema", [Schema({"city": Expected("text")}), Schema(width=1)], ids=["no levels", "no names"])
def test_a_model_that_lists_no_levels_confirms_nothing(schema):
    Path("a.csv").write_text("city\nŁódź\n", encoding="cp1250")
    with pytest.raises(InputError, match="--encoding"):
        read_table("a.csv", schema=schema)


def test_letters_that_no_prediction_rests_on_get_a_warning(read):
    with pytest.warns(UserWarning, match="column 'name'"):
        read("name,x\nŁódź,1\n".encode("cp1250"), {"x": Expected("number")}, verbatim=["name"])


def test_a_stated_encoding_does_not_spoil_a_utf8_file_beside_it(read, refusal):
    known = {"city": Expected("text", ("Луга",))}
    assert read("city\nЛуга\n", known, encoding="cp1251").city.tolist() == ["Луга"]
    assert "is valid UTF-8" in refusal("city\nОмск\n", known, encoding="cp1251")


def test_a_misread_column_name_points_to_the_flag(refusal):
    assert "--encoding" in refusal("город,x\na,1\n".encode("cp1251"), {"город": Expected(), "x": Expected()})


def test_the_refusal_of_a_file_with_no_header_mentions_the_header(refusal):
    assert "no header" in refusal("0,East,50\n1,West,60\n", {"city": Expected(), "area": Expected()})
