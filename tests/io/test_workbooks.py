"""Workbooks: those that would fill the memory, and those that we write."""

import zipfile
from datetime import datetime

import pytest
from openpyxl import Workbook, load_workbook

from formula_repl import RxError


def save(rows, **cells):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save("f.xlsx")


def test_a_stray_cell_in_the_far_corner_costs_nothing(printed):
    save([["x", "y"], [1, 2], [3, 5]], XFD1048576="oops")
    code = """d <- read_excel("f.xlsx"); cat(dim(d), d$y, "")
    cat(read_excel("f.xlsx", range = "XFD1048576", col_names = FALSE)[[1]])"""
    assert printed(code) == "3 3 2 5 NA oops"


@pytest.mark.parametrize(
    "parts",
    [
        {"xl/worksheets/sheet1.xml": " " * 60_000_000},
        {
            "xl/sharedStrings.xml": f"<sst><si><t>{'a' * 30_000}</t></si></sst>",
            "xl/worksheets/sheet1.xml": "<sheetData>" + '<c t="s"><v>0</v></c>' * 100_000,
        },
    ],
    ids=["padding", "one long string in every cell"],
)
def test_a_small_workbook_that_unpacks_to_far_more_is_refused(parts, printed):
    with zipfile.ZipFile("f.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    with pytest.raises(RxError, match="would unpack to"):
        printed('read_excel("f.xlsx")')


def test_text_cells_a_total_and_a_note(printed):
    rows = [[1, "1,5", "1.1", 10], [2, "2,25", "1.10", 20], [3, "4", "2", 40]]
    save([["n", "mass", "section", "y"], *rows, ["Total", None, None, 70], ["Note: by hand"]])
    code = 'd <- read_excel("f.xlsx"); cat(d$n + 1, d$mass + 1, d$section)'
    assert printed(code) == "2 3 4 2.5 3.25 5 1.1 1.10 2"


def test_what_is_written_keeps_its_types_and_text_is_no_formula(printed):
    printed("""d <- data.frame(t = c("=1+1", NA), x = c(0.1, NA), f = factor(c("a", "b")),
                               ok = c(TRUE, FALSE), day = as.Date("2024-03-05") + 0:1)
    write.xlsx(list(first = d, second = cars), "f.xlsx")""")
    book = load_workbook("f.xlsx")
    assert book.sheetnames == ["first", "second"]
    assert list(book["first"].values)[1:] == [
        ("=1+1", 0.1, "a", True, datetime(2024, 3, 5)),
        (None, None, "b", False, datetime(2024, 3, 6)),
    ]
    assert book["first"]["A2"].data_type == "s"


def test_an_archive_of_several_files_names_them(printed):
    with zipfile.ZipFile("f.zip", "w") as archive:
        for name in ("a.csv", "b.csv", "__MACOSX/._a.csv"):
            archive.writestr(name, "x\n1\n")
    with pytest.raises(RxError, match=r"a\.csv, b\.csv with unz"):
        printed('read.csv("f.zip")')
