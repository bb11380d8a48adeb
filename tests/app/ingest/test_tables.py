import csv
import datetime
import decimal
import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordprior.app.errors import TooLargeError
from wordprior.app.ingest.reading import Limits
from wordprior.core.errors import InputError

HEADER = ["id", "text", "place"]
ROWS = [
    ["007", "Zoë’s crêpes, déjà vu; très bien", "NA"],
    ["8", 'A 5" disk, and\na second line', "back\\slash"],
    ["9", "", "1.50"],
]
EXPECTED = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def written(rows=(HEADER, *ROWS), **dialect):
    output = io.StringIO()
    csv.writer(output, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return output.getvalue()


def workbook(**sheets):
    book, output = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(output)
    return output.getvalue()


def parquet(columns, **options):
    output = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), output, **options)
    return output.getvalue()


SAVED = {
    "semicolons in a code page": written(delimiter=";").replace("\n", "\r\n").encode("cp1252"),
    "tabs in UTF-16": written(delimiter="\t").encode("utf-16"),
    "bars": written(delimiter="|"),
    "all quoted, with a mark": written(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "a declared delimiter": "sep=;\n" + written(delimiter=";"),
    "names in capitals": written([["ID", " TEXT ", "place"], *ROWS]),
    "a title": "Notes\n" + written(),
    "a title as wide as the table": "Notes, January, 2024\n\n" + written(),
    "a padded title": "Notes,,\n,,\n" + written(),
    "empty rows": written([[], HEADER, [], ROWS[0], ["", " ", ""], *ROWS[1:], [" "], []]),
    "empty columns": written([["", *row, ""] for row in (HEADER, *ROWS)]),
    "a comma after each row": written([HEADER, *([*row, ""] for row in ROWS)]),
    "a total": written() + "Total,,1.5\n",
    "a workbook": workbook(cover=[["Notes"]], data=[["Notes"], [], HEADER, *ROWS]),
    "parquet": parquet(dict(zip(HEADER, zip(*ROWS, strict=True), strict=True))),
}


@pytest.mark.parametrize("form", SAVED)
def test_one_table_saved_many_ways(read, form):
    assert read(SAVED[form], "table.CSV") == EXPECTED


@given(
    st.lists(st.tuples(*[st.text('a é"\n\t,;\\\x01', max_size=8)] * 2), max_size=20),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(32, 80),
)
def test_tables_round_trip_whatever_the_blocks(read, cells, delimiter, quoting, chunk):
    rows = [[str(number), *row] for number, row in enumerate(cells)]
    content = written([HEADER, *rows], delimiter=delimiter, quoting=quoting)
    assert read(content, "a.csv", chunk=chunk) == [dict(zip(HEADER, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,b\n2,a, b,c\n3,a,b\n", "Line 3: the row has 4 cells"),
        ('1,"a\nb",c\n2,a\n3,a,b\n', "Line 4: the row has 2 cells"),
        ('1,a,b\n2,a,"b\n3,a,b\n', "Line 3: a quote is never closed"),
        ('1,a,b\n2,"a,b\n3,"a",b\n', "Line 3: a quoted cell is not closed"),
    ],
)
def test_a_broken_row_is_refused_with_its_line(read, rows, message):
    with pytest.raises(InputError, match=message):
        read("id,text,place\n" + rows, "a.csv")


def test_a_line_break_in_unquoted_tsv_is_refused_but_stripped_tabs_are_not(read):
    assert read("id\ttext\tplace\n1\ta\n2\tb\tc\n", "a.tsv")[0] == {"id": "1", "text": "a", "place": ""}
    with pytest.raises(InputError, match="Line 3"):
        read("id\ttext\tplace\n1\ta\nb\tc\n2\td\te\n3\td\te\n", "a.tsv")


@pytest.mark.parametrize("texts", [['"No," she said', "plain"], ['"opens here', "between", 'closes here"']])
def test_quotes_in_unquoted_tsv_are_text(read, texts):
    assert read("label\ttext\n" + "".join(f"x\t{text}\n" for text in texts), "a.tsv").texts == texts


@pytest.mark.parametrize("name", ["text", "Avis"])
def test_commas_in_a_single_column_are_text(read, name):
    lines = ["Well, that was quick.", "Good, but dear.", "Cold, and late."]
    assert read("\n".join([name, *lines]), "a.csv") == [{"text": line} for line in lines]
    assert read(written([[line] for line in (name, *lines)]), "a.csv").texts == lines


def test_spaces_after_commas(read):
    assert read('id, text, place\n1, "a, b", c\n', "a.csv") == [{"id": "1", "text": "a, b", "place": "c"}]


def test_a_table_with_no_header_keeps_its_first_row(read):
    messages = "ham\tsee you at the station\nspam\twin a free holiday now\nham\tthe train is late again\n"
    assert read(messages, "a.tsv", label_field="column_1")[0]["label"] == "ham"
    assert read("1.5,2\n3,4\n", "a.csv")[0] == {"text": "", "column_1": "1.5", "column_2": "2"}
    assert read("teh,the\n", "a.csv", text_field="column_1").texts == ["teh"]
    assert read("shoes\nhats\n", "a.csv", header_row=0).texts == ["shoes", "hats"]
    assert read("the\t500\nword\t70\ntext\t40\n", "a.tsv").texts == ["the", "word", "text"]


def test_unfamiliar_names_below_titles(read):
    table = "Kunde,Antwort,Punkte\nAnna,Das Essen war sehr gut,1\nBert,Der Kellner war sehr müde,4\n"
    for title in ("", "Umfrage\n", "Umfrage, Januar, Berlin\n\n", "Angaben,,Werte\n"):
        assert read(title + table, "a.csv")[0] == {"text": "Das Essen war sehr gut", "Kunde": "Anna", "Punkte": "1"}


def test_a_row_of_units_is_not_a_point(read):
    assert [row["mass"] for row in read("height,mass\ncm,kg\n170,60\n180,80\n", "a.csv")] == ["60", "80"]


def test_repeated_and_missing_names_lose_nothing(read):
    assert read(",text,a,a\n0,b,c,d\n", "a.csv") == [{"text": "b", "column_1": "0", "a": "c", "a_4": "d"}]


def test_an_unnamed_column_that_is_filled_only_here_and_there(read):
    found = read("text,\n" + "a,\n" * 30 + "b,c\n" + "d,\n" * 30, "a.csv", chunk=32)
    assert (len(found), found[30]) == (61, {"text": "b", "column_2": "c"})


def test_long_names_over_short_rows_count_against_the_limit(read):
    with pytest.raises(TooLargeError):
        read("text," + "n" * 100_000 + "\n" + "a,b\n" * 200_000, "a.csv", limits=Limits(unpacked_bytes=2**24))


def test_cells_of_a_workbook_read_as_they_are_shown(read):
    row = [7, "a", 0.1 + 0.2, datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 3, 4), True]
    book = workbook(first=[["id", "text", *"wxyz"], row], second=[["text"], ["b"]])
    expected = {"id": "7", "text": "a", "w": "0.3", "x": "2024-01-02", "y": "2024-01-02 03:04:00", "z": "TRUE"}
    assert read(book, sheet="first") == [expected]
    assert read(book, sheet="Second").texts == ["b"]
    with pytest.raises(InputError, match="no sheet named 'third', only 'first', 'second'"):
        read(book, sheet="third")


def test_sheets_with_the_same_columns_are_one_table(read):
    book = workbook(
        cover=[["Survey"], ["Made by", "Anna"]],
        May=[["text", "place"], ["a", "x", "stray"], ["b", "y"], ["c", "z"]],
        empty=[],
        June=[["June"], [], ["Place", "Text"], ["w", "d"]],
    )
    found = read(book)
    assert [(row["text"], row["place"], row["sheet"]) for row in found] == [
        ("a", "x", "May"),
        ("b", "y", "May"),
        ("c", "z", "May"),
        ("d", "w", "June"),
    ]
    assert (found.detected["sheets_read"], found.detected["skipped_sheets"]) == (["May", "June"], ["cover", "empty"])
    assert read(book, label_field="sheet")[3]["label"] == "June"


@pytest.mark.parametrize("other", [[["name", "age"], *[["Anna", 30]] * 40], [["text", "when"], ["b", "May"]]])
def test_a_sheet_with_another_table_is_not_left_out(read, other):
    book = workbook(tickets=[["text", "place"], *[["a", "x"]] * 500], other=other)
    with pytest.raises(InputError, match=r"'tickets' \(501 rows\), 'other'.*\?sheet="):
        read(book)
    assert len(read(book, sheet="tickets")) == 500


@pytest.mark.parametrize(
    "table", ["shoes\nhats\nred socks\n", "teh,the\nwrod,word\n", "red wool socks\n", "靴\n帽子\n"]
)
def test_a_first_row_that_may_be_data_is_not_lost(read, table):
    with pytest.raises(InputError, match=r"header_row=1.*header_row=0"):
        read(table, "a.csv")
    assert len(read(table, "a.csv", remembered={"text_field": "column_1"})) == table.count("\n")


@pytest.mark.parametrize(
    "table",
    [
        "Kunde,Antwort\nAnna,Das Essen war gut\nBert,Der Kellner war müde\n",
        "Avis\nTout était très bon\nUn peu trop cher\n",
    ],
)
def test_unfamiliar_names_that_are_unlike_their_columns(read, table):
    assert len(read(table, "a.csv")) == 2


def test_parquet_keeps_its_types(read):
    columns = {
        "id": [2**62, None],
        "text": pa.array(["a", None]).dictionary_encode(),
        "price": [decimal.Decimal("1.50"), None],
        "day": [datetime.date(2024, 1, 2), None],
        "tokens": [["a"], ["b", "c"]],
        "score": [0.5, float("nan")],
    }
    assert read(parquet(columns)) == [
        {"id": str(2**62), "text": "a", "price": "1.50", "day": "2024-01-02", "tokens": ["a"], "score": 0.5},
        {"text": "b c", "price": None, "day": None, "tokens": ["b", "c"], "score": None},
    ]


@pytest.mark.parametrize(("content", "name"), [(SAVED["parquet"][:-20], "a.parquet"), (b"id,text", "a.xlsx")])
def test_damaged_binary_files(read, content, name):
    with pytest.raises(InputError, match="cannot be read as"):
        read(content, name)


def test_a_workbook_that_asks_for_terabytes(read):
    source, output = zipfile.ZipFile(io.BytesIO(workbook(data=[["text"], ["a"]]))), io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b'r="A2"', b'r="XFD1048576"'))
    with pytest.raises(InputError, match="CSV"):
        read(output.getvalue(), "a.xlsx")


def test_a_parquet_file_that_asks_for_gigabytes(read):
    repeated = pa.DictionaryArray.from_arrays([0] * 100_000, ["a" * 500_000])
    content = parquet({"text": repeated}, store_schema=False, compression="zstd")
    assert len(content) < 10_000
    with pytest.raises(TooLargeError):
        read(content, limits=Limits(unpacked_bytes=2**26, decoder_bytes=2**29))
