import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise.errors import InputError
from cohortwise.intake import numerals, sources
from cohortwise.intake.checks import check_unique
from cohortwise.intake.table import read_columns

COLUMNS = {"labels": ["hospital"], "counts": ["deaths", "operations"], "either": ["mean_age"]}
HEADER = "hospital,deaths,operations,mean_age\n"
CLEAN = HEADER + "007,3,120,61.25\nNA,17,1480,-1.5\nZürich Süd,1204,25300,\n"
EXPECTED = {
    "hospital": ["007", "NA", "Zürich Süd"],
    "deaths": [3, 17, 1204],
    "operations": [120, 1480, 25300],
    "mean_age": [61.25, -1.5, None],
}


def values(frame):
    return {column: [None if pd.isna(value) else value for value in frame[column]] for column in frame}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        path = tmp_path / "wards.csv"
        path.write_bytes(text.encode(encoding))
        return read_columns(path, **(options if options.keys() - {"where", "decimal"} else COLUMNS | options))

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(merge=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            page = book.create_sheet(name)
            for row in rows:
                page.append(row)
        if merge:
            page.merge_cells(merge)
        book.save(tmp_path / "wards.XLSX")
        return tmp_path / "wards.XLSX"

    return workbook


FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": CLEAN.replace("61.25", '"61,25"').replace("-1.5", '"-1,5"'),
    "thousands commas": CLEAN.replace("1480", '"1,480"').replace("25300", '"25,300"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1480", "1.480").replace("1204", "1.204"),
    "thousands spaces": CLEAN.replace("25300", "25\u202f300").replace("1480", "1'480"),
    "points and exponents": CLEAN.replace(",3,", ",3.0,").replace("25300", "2.53E+04"),
    "typographic minus": CLEAN.replace("-", "−"),
    "brackets": CLEAN.replace("-1.5", "(1.5)"),
    "trailing minus": CLEAN.replace("-1.5", "1.5-"),
    "full-width digits": CLEAN.replace("120,", "１２０,"),
    "spaces": CLEAN.replace(",", " , ").replace("h S", "h\xa0S"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "header spelling": CLEAN.replace(HEADER, " Hospital ,DEATHS,operations,Mean Age\n"),
    "header with a line break": CLEAN.replace("mean_age", '"mean\nage"'),
    "titles": "Deaths, by hospital\n# Source: audit; 2020\n\n" + CLEAN,
    "units row": CLEAN.replace(HEADER, HEADER + ",(n),(n),years\n"),
    "trailing separators": CLEAN.replace("\n", ",\n") + ",,,,\n",
    "trailing cell left off": CLEAN.replace("mean_age\n", "mean_age,notes\n"),
    "missing spelled out": CLEAN.replace("25300,", "25300,n/a"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_values(read, form):
    assert values(read(FORMS[form]).frame) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert values(read(CLEAN, encoding).frame) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["São João", "Logroño", "Tromsø", "Crèche", "St Mary’s"]),
        ("utf-8", ["Zürich Süd", "Veë Vémü-Feçgömö", "Łódź", "東京"]),
        ("utf-8", ["Москва", "Больница Казань"]),
        ("utf-8", ["≥65", "½", "°C"]),
        ("utf-8-sig", ["≤ 5", "µg"]),
        ("utf-16", ["東京病院", "大阪びょういん"]),
    ],
)
def test_names_in_other_scripts(read, encoding, names):
    text = HEADER + "".join(f"{name},1,20,60\n" for name in names)
    assert read(text, encoding).frame["hospital"].tolist() == names


def test_every_row_under_the_header_is_accounted_for(read):
    rows = ["Title", HEADER.strip(), "A,1,10,60", "", "# closed in May", "B,2,20,61", HEADER.strip(), "C,,,"]
    rows += ["#D,4,40,63", "#5,5,50,64", "* Provisional figures,,,", "Source: audit, 2020"]
    intake = read("\n".join(rows))
    assert intake.frame["hospital"].to_dict() == {3: "A", 6: "B", 8: "C", 10: "#5"}
    note = "comment or note"
    assert dict(intake.skipped.to_numpy()) == {
        4: "blank row",
        5: note,
        7: "repeated header",
        9: note,
        11: note,
        12: note,
    }
    assert intake.unmatched.empty


def test_ids_that_all_start_with_a_hash_are_data(read):
    assert read(HEADER + "#A,1,10,60\n# 2,2,20,61\n").frame["hospital"].tolist() == ["#A", "# 2"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("B,<5,20,61", r"wards.csv, row 3, column 'deaths': '<5' is not a count.*enter the true one"),
        ("B,*,20,61", r"row 3.*'\*' is not a count"),
        ("B,-,20,61", r"row 3.*'-' is not a count"),
        ("B,*,*,", r"row 3.*'\*' is not a count"),
        ("B,12%,20,61", r"row 3.*'12%' is a percentage"),
        ("B,2.5,20,61", r"row 3.*'2.5' is not a whole number"),
        ("B,-99,20,61", r"row 3.*'-99' is negative"),
        ("B,2,3000000000,61", r"row 3.*above the limit of 2,000,000,000"),
        ("B,2,2.000,61", r"row 3.*'2.000' could be 2 or 2000.*`decimal:"),
        ("B,2,20,about 61", r"row 3, column 'mean_age': 'about 61' is not a number.*categorical"),
        ("B,2,20,#DIV/0!", r"row 3.*is not a number"),
        ("B,2,20,1e999", r"row 3.*not a finite number"),
        ("B,2,20,61%", r"row 3.*percent or currency"),
        ('B,2,20,"61,5"', r"row 3.*another decimal mark"),
        ("#REF!,2,20,61", r"row 3.*spreadsheet's error"),
        ("B,2,1,200,61", r"row 3 has 5 cells and the header has 4"),
        ("B,20,61", r"row 3: fewer cells"),
        ('"B,2,20,61', r"line 3: a quotation mark"),
    ],
)
def test_bad_cells_are_named(read, row, message):
    with pytest.raises(InputError, match=message):
        read(f"{HEADER}A,1,10,60.5\n{row}\nC,3,30,62.5\nD,4,40,63.5\n")


def test_an_ambiguous_mark_needs_the_decimal_key(read):
    text = "x;y\n1.234;1\n2.500;2\n"
    with pytest.raises(InputError, match=r"row 2.*could be 1.234 or 1234.*`decimal:"):
        read(text, numbers=["x"])
    assert read(text, numbers=["x"], decimal=".").frame["x"].tolist() == [1.234, 2.5]
    assert read(text, numbers=["x"], decimal=",").frame["x"].tolist() == [1234, 2500]
    assert read(text.replace(";", ","), numbers=["x"]).frame["x"].tolist() == [1.234, 2.5]
    with pytest.raises(InputError, match="cannot be ';'"):
        read(text, numbers=["x"], decimal=";")


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,", "'."]))
def test_formatted_numbers_read_back(cents, marks):
    cells = [f"{value / 100:,.2f}".translate(str.maketrans(",.", marks)) for value in cents]
    assert read_columns(pd.DataFrame({"x": cells}), numbers=["x"]).frame["x"].tolist() == [c / 100 for c in cents]


def test_predictors_are_numbers_or_text():
    table = pd.DataFrame(
        {"flag": [True, False, "TRUE"], "kind": ["None", "NA", "open"], "share": ["5%", "7.5%", None], "n": [1, 0, 2]}
    )
    frame = read_columns(table, either=list(table)).frame
    assert values(frame) == {
        "flag": ["True", "False", "True"],
        "kind": ["None", None, "open"],
        "share": [5, 7.5, None],
        "n": [1, 0, 2],
    }
    assert frame.index.tolist() == [1, 2, 3]
    with pytest.raises(InputError, match=r"'Yes' \(row 1\) and 'yes' \(row 3\)"):
        read_columns(pd.DataFrame({"x": ["Yes", "No", "yes"]}), either=["x"])
    with pytest.raises(InputError, match="row 4"):
        read_columns(pd.DataFrame({"x": [1.5, 2.5, 3.5, *["unknown"] * 5]}), either=["x"])


def test_a_dataframe_of_any_dtypes():
    table = pd.DataFrame(
        {
            "id": [2**60 + 1, 2**60 + 2],
            "n": pd.array([3, None], dtype="Int64"),
            "x": [1.234, np.nan],
            "kind": pd.Categorical(["a", None]),
            "when": pd.to_datetime(["2020-01-31", None]),
            "year": [2020.0, 2021.0],
        }
    ).set_index("id")
    frame = read_columns(
        table, labels=["id", "kind", "z"], counts=["n"], either=["x", "year"], periods=["when", "year"], optional=["z"]
    ).frame
    assert values(frame) == {
        "id": [str(2**60 + 1), str(2**60 + 2)],
        "n": [3, None],
        "x": [1.234, None],
        "kind": ["a", None],
        "when": ["2020-01-31", None],
        "year": ["2020", "2021"],
        "z": [None, None],
    }


def test_missing_and_repeated_columns(read):
    with pytest.raises(InputError, match=r"no column 'deaths' \(the nearest is 'death'\).*'hospital', 'death', 'oper"):
        read("Title\n" + CLEAN.replace("deaths", "death").replace(",", ";"))
    with pytest.raises(InputError, match="columns 2, 5 are all called 'deaths'"):
        read(CLEAN.replace("mean_age", "mean_age,deaths"))
    assert values(read("n,% n\n1,50\n", counts=["n", "m"], optional=["m"]).frame) == {"n": [1], "m": [None]}


def test_where_comes_before_validation(read):
    text = "id,year,kind,n\n007,2020.0,CABG ,1\n007,2021,cabg,<5\n008,2020,valve,*\n009,2020,cabg,4\n"
    intake = read(text, counts=["n"], where={"year": ["2020"], "Kind": ["Cabg"]})
    assert intake.frame["n"].to_dict() == {2: 1, 5: 4}
    assert dict(intake.unmatched.to_numpy()) == {3: "year is not 2020", 4: "Kind is not Cabg"}
    assert read(text, labels=["n"], where={"id": ["7"]}).frame.index.tolist() == [2, 3]
    assert read(text + "7,2020,cabg,1\n", labels=["n"], where={"id": ["7"]}).frame.index.tolist() == [6]
    assert read("q\nQ1 2020\nQ2 2020\n", periods=["q"], where={"q": ["2020-Q2"]}).frame.index.tolist() == [3]
    with pytest.raises(InputError, match=r"'kind' to be PCI.*'CABG', 'cabg', 'valve'"):
        read(text, counts=["n"], where={"kind": ["PCI"]})


def test_a_workbook_with_notes_an_offset_and_merged_labels(workbook):
    rows = [[], [None, "Audit"], [None, "Region", "Unit", "Month", "n", "x", "flag"]]
    rows += [[None, "North", 12.0, dt.date(2020, 1, 1), 7.000000000000001, 1.234, True]]
    rows += [[None, None, "007", dt.datetime(2020, 2, 1), "8", "#N/A", False]]
    path = workbook(notes=[["Read me"]], data=rows, merge="B4:B5")
    frame = read_columns(path, labels=["region", "unit"], periods=["month"], counts=["n"], either=["x", "flag"]).frame
    assert frame.index.tolist() == [4, 5]
    assert values(frame) == {
        "region": ["North", "North"],
        "unit": ["12", "007"],
        "month": ["2020-01-01", "2020-02-01"],
        "n": [7, 8],
        "x": [1.234, None],
        "flag": ["True", "False"],
    }
    with pytest.raises(InputError, match=r"row 4.*merged"):
        read_columns(workbook(data=rows, merge="E4:E5"), counts=["n"])


def test_choosing_a_sheet(workbook):
    path = workbook(empty=[], first=[["n"], [1]], second=[["n"], [2]])
    assert read_columns(path, counts=["n"], sheet="Second").frame["n"].tolist() == [2]
    with pytest.raises(InputError, match=r"'first', 'second' all have.*`sheet:`"):
        read_columns(path, counts=["n"])
    with pytest.raises(InputError, match=r"no sheet 'third'.*'first', 'second'"):
        read_columns(path, counts=["n"], sheet="third")
    with pytest.raises(InputError, match="closest, 'first', has no column 'm'"):
        read_columns(path, counts=["m"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.xlsx", b"", "is empty"),
        ("a.csv", HEADER.encode(), "no rows of data"),
        ("a.xlsx", CLEAN.encode(), "cannot be opened as a workbook"),
        ("a.csv", bytes(range(256)) * 9, "not readable as text"),
        ("a.csv", None, "Cannot read"),
    ],
)
def test_unreadable_files(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_columns(tmp_path / name, **COLUMNS)


def test_size_limits(read, tmp_path):
    with (tmp_path / "big.csv").open("wb") as sparse:
        sparse.truncate(sources.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit is 500,000,000"):
        read_columns(tmp_path / "big.csv", **COLUMNS)
    with pytest.raises(InputError, match="2,000,001 rows"):
        read("n\n" + "1\n" * 2_000_001, counts=["n"])
    assert read(f"n\n{numerals.MAX_COUNT}\n", counts=["n"]).frame["n"].item() < 2**31


@given(st.text('0129,,;.\n"#%-/e() aQ\t²', max_size=30), st.sampled_from(["counts", "either", "periods"]))
def test_any_text_is_read_or_refused_with_a_message(tmp_path_factory, body, kind):
    path = tmp_path_factory.mktemp("any") / "any.csv"
    path.write_text(f"a,b\n{body}", encoding="utf-8")
    try:
        intake = read_columns(path, labels=["a"], **{kind: ["b"]})
    except InputError as error:
        assert "any.csv" in str(error)
    else:
        rows = sorted([*intake.frame.index, *intake.skipped["row"]])
        assert rows == list(range(2, len(rows) + 2))


@pytest.mark.parametrize(
    ("pattern", "counts", "numbers"),
    [("TB_outcomes*", ["newrel_coh", "newrel_succ"], []), ("TB_burden*", [], ["e_inc_100k", "e_mort_100k"])],
)
def test_who_files_agree_with_pandas(shared, pattern, counts, numbers):
    path = next((shared / "data" / "who").glob(pattern))
    labels = ["country", "iso2", "iso3", "iso_numeric"]
    intake = read_columns(path, labels=labels, periods=["year"], counts=counts, numbers=numbers)
    text = dict.fromkeys([*labels, "year"], str)
    expected = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
    assert values(intake.frame) == values(expected[list(intake.frame)])
    assert set(intake.frame.loc[intake.frame["iso3"] == "NAM", "iso2"]) == {"NA"}
    assert intake.skipped.empty
    check_unique(intake.frame, ["iso3", "year"], path.name)
