"""A line of CSV that can be read in two ways is refused, until a flag settles it."""

from pathlib import Path

import pytest

from ecbatch import p256
from support.files import (
    GOOD,
    HEADER,
    KEY,
    MISMATCH,
    NAMES,
    SIGN,
    as_csv,
    causes,
    in_a_folder_with_keys,  # noqa: F401
    in_pieces_of_any_size,
    piece_size,  # noqa: F401
    refusal,
    run,
    save,
    signed_rows,
)

# The import above skips these tests without pyarrow.
# isort: split
from ecbatch._cli.files import records, source, text

ONE_KEY = "--public-key", "public.pem"


def signature_of(message):
    return p256.sign(KEY, message, deterministic=True).tobytes().hex()


def signed_messages(contents, candidates, *flags):
    """Signs a file, and gives the candidate that the last cell of each line is a signature of."""
    save("a.txt", contents)
    assert run("sign", "a.txt", *SIGN, "b.txt", *flags).code == 0
    ends = [line[-128:] for line in Path("b.txt").read_text().splitlines() if len(line) > 128]
    point = p256.public_keys(KEY)
    return [each for end in ends for each in candidates if p256.verify(point, each, end)]


@pytest.mark.parametrize(
    ("contents", "line"),
    [
        ("id,type,body\n1,payment,pay 10\n2,message,hello\n3,payment,pay 20\n", 1),
        ("Report,Daily\nType,Message\n\nid,message\n1,pay 10\n", 1),
        ("Title\n\n0,pay 5\nid,message\n1,pay 10\n", 3),
        (",pay 5\nid,message\n1,pay 10\n", 1),
        ("0,pay 5,now\nid,message\n1,pay 10\n", 1),
        ("pay 5\nmessage\npay 10\n", 1),
    ],
)
def test_a_line_above_the_header_that_could_be_a_row(contents, line):
    save("a.csv", contents)
    message = refusal("sign", "a.csv", *SIGN, "b.csv")
    assert f"line {line} could be a row" in message
    assert "--header-line" in message


@pytest.mark.parametrize(
    "above",
    ["a,FORGED,00\n", "a,FORGED,\n", GOOD.replace(",", ";"), GOOD.partition(",")[2]],
    ids=["row", "unsigned", "other separator", "narrower"],
)
def test_no_row_above_the_header_passes_unverified(above):
    save("a.csv", above + HEADER + GOOD)
    assert "line 1 could be a row" in refusal("verify", "a.csv")
    contents, flags = above + HEADER + GOOD, ("--header-line", "2")
    assert causes("a.csv", contents, *flags, passed_over="1 title line") == [""]


@pytest.mark.parametrize(
    ("contents", "line"),
    [
        ("id,message\n1,a\nid,message\n2,b\n", 3),
        ('id,message\r\n1,"a\r\nb"\r\n' + "1,a\r\n" * 200 + '\ufeff"MESSAGE",id\r\n', 204),
        ("Type,Message\n\nid, message\n1,pay 10\n", 3),
        ("Message\nid;message\n1;pay 10\n", 2),
    ],
    ids=["repeat", "far and reordered", "under a title", "under a title of one cell"],
)
@in_pieces_of_any_size
def test_a_second_header_is_not_signed(contents, line):
    save("a.csv", contents)
    message = refusal("sign", "a.csv", *SIGN, "b.csv")
    assert f"line {line} could be a header, as line 1 is" in message
    assert "--header-line" in message


def test_a_second_header_is_found_by_the_name_that_a_flag_gives():
    save("a.csv", "id,Libellé (€)\n1,a\nid,LIBELLÉ_(€)\n")
    flags = "--message-column", "libellé (€)"
    assert "line 3 could be a header" in refusal("sign", "a.csv", *SIGN, "b.csv", *flags)


def test_a_cell_that_only_contains_the_name_is_no_header():
    messages = ["message, 1", "a,message,b", "messages"]
    contents = as_csv([["1", each] for each in messages], ["id", "message"])
    assert signed_messages(contents, messages) == messages


def test_the_header_line_settles_which_column_is_signed():
    contents = "a,b\n" * 150 + "Message,Type\nid,message\n1,pay 10\n2,message\n"
    found = signed_messages(contents, ["1", "2", "pay 10", "message"], "--header-line", "152")
    assert found == ["pay 10", "message"]


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("position", [0, 1, 2])
@in_pieces_of_any_size
def test_ditto_marks_hide_no_forged_row(separator, position):
    rows = [
        ["message", "signature"],
        *([each, signature_of("a")] for each in ["a", "a", "FORGED", "a"]),
    ]
    for row, note in zip(rows, ["note", "", '"', '"', ""], strict=True):
        row.insert(position, note)
    contents = "".join(separator.join(row) + "\n" for row in rows)
    save("a.txt", contents)
    message = refusal("verify", "a.txt", *ONE_KEY)
    assert "a quote joins lines 3 to 4, which could be rows" in message
    assert "--quoting none" in message
    assert causes("a.txt", contents, *ONE_KEY, "--quoting", "none") == ["", "", MISMATCH, ""]


def test_a_quote_in_the_header_hides_no_row():
    save("a.csv", f'message,signature,"note\nFORGED,00,x"\na,{signature_of("a")},\n')
    assert "a quote joins lines 1 to 2" in refusal("verify", "a.csv", *ONE_KEY)


@pytest.mark.parametrize(("names", "start"), [("id\tmessage", "1\t"), ("message", "")])
def test_quoting_settles_what_is_signed(names, start):
    apart = ['"unfinished', "pay 20", 'screen 27"']
    contents = f"{names}\n" + "".join(f"{start}{each}\n" for each in apart)
    joined = f"\n{start}".join(apart)[1:-1]
    save("a.tsv", contents)
    assert "a quote joins lines 2 to 4" in refusal("sign", "a.tsv", *SIGN, "b.tsv")
    assert signed_messages(contents, [*apart, joined], "--quoting", "none") == apart
    assert signed_messages(contents, [*apart, joined], "--quoting", "rfc4180") == [joined]


@in_pieces_of_any_size
def test_a_message_may_look_like_rows_if_the_flag_says_so():
    contents = as_csv(signed_rows([f"\n{GOOD * 3}", f'"\n{HEADER},"\n'] * 2))
    assert causes("a.csv", contents, "--quoting", "rfc4180") == [""] * 4


def test_lines_that_could_not_be_rows_need_no_flag():
    assert causes("a.csv", as_csv(signed_rows(["Dear Bob,\nplease pay\n"]))) == [""]
    [[key, message, signature]] = signed_rows(["two\nlines"])
    assert causes("a.csv", as_csv([[message, signature, key]], NAMES[1:] + NAMES[:1])) == [""]


def test_the_cause_names_quoting_where_the_quotes_were_signed():
    messages = ['{"a":"b"}', '"hi" he said', '"hi"', '"a""b"']
    contents = "message\tsignature\n" + "".join(f"{m}\t{signature_of(m)}\n" for m in messages)
    found = causes("a.tsv", contents, *ONE_KEY)
    assert [cause and "--quoting none" in cause for cause in found] == ["", True, True, True]
    assert causes("a.tsv", contents, *ONE_KEY, "--quoting", "none") == [""] * 4


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f'a,"b\n{GOOD * 3}', "a quote in the row on line 6 is not closed"),
        (f'a,"b\n{GOOD}a,"b",c\n', "a quote joins lines 6 to 8 into a damaged row"),
        ('27",x,"see 0\n' * 50 + 'a"b,c\n', "a quote joins lines 6 to 56 into a damaged row"),
    ],
    ids=["unclosed", "closed by another", "chained"],
)
@pytest.mark.parametrize("flags", [[], ["--quoting", "rfc4180"]])
@in_pieces_of_any_size
def test_a_quote_that_makes_no_row_is_refused(rows, message, flags):
    save("a.csv", HEADER + GOOD * 4 + rows)
    assert message in refusal("verify", "a.csv", *flags)


def test_an_unclosed_quote_takes_linear_time_and_bounded_memory(monkeypatch):
    monkeypatch.setattr(source, "TEXT_BYTES", 600)
    monkeypatch.setattr(text, "HEAD_LINES", 3)
    monkeypatch.setattr(text, "LONGEST_ROW", 30_000)
    sizes, read = [], records.Grammar.records
    monkeypatch.setattr(
        records.Grammar,
        "records",
        lambda self, lines: sizes.append(lines.nbytes) or read(self, lines),
    )
    save("a.csv", f'{HEADER}a,"b\n{GOOD * 1000}')
    assert "on line 2 is not closed within" in refusal("verify", "a.csv")
    assert max(sizes) < 3 * 30_000
    assert sum(sizes) < 8 * 30_000


def test_the_widest_table_is_read_and_a_wider_one_is_refused():
    wide = HEADER[:-1] + ",a" * 9_997 + "\n" + GOOD[:-1] + ",1" * 9_997 + "\nshort\n"
    save("a.csv", wide)
    assert run("verify", "a.csv")[:2] == (1, "1 valid, 1 invalid\n")
    save("a.csv", "b," + wide)
    assert "line 1 has more than 10,000 cells" in refusal("verify", "a.csv")
