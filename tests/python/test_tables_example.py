"""examples/drawdowns.py."""

import csv
import runpy
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
main = runpy.run_path(str(EXAMPLES / "drawdowns.py"))["main"]


def summary_of(capsys, *arguments):
    main(list(map(str, arguments)))
    return [line.split() for line in capsys.readouterr().out.splitlines()[1:]]


def test_the_sample_against_a_plain_loop(capsys):
    balance, peak, deepest = (defaultdict(Decimal) for _ in range(3))
    for row in csv.DictReader((EXAMPLES / "ledger.csv").read_text().splitlines()):
        name = row["account"]
        balance[name] += Decimal(row["amount"] or 0)
        peak[name] = max(peak[name], balance[name])
        deepest[name] = max(deepest[name], peak[name] - balance[name])
    names = sorted(deepest, key=deepest.get, reverse=True)
    expected = [[name, str(balance[name]), str(deepest[name])] for name in names]
    assert summary_of(capsys, EXAMPLES / "ledger.csv") == expected


def test_an_untidy_ledger(capsys, tmp_path):
    text = "\ufeffAmount; Date;Account\r\n-4;03/02/2024;NA\r\n;;\r\n"
    text += "9;04/01/2024; NA\r\n;01/01/2024;007\r\n"
    (path := tmp_path / "ledger.csv").write_bytes(text.encode())
    summary = summary_of(capsys, path, "--separator", ";", "--date-format", "%d/%m/%Y")
    assert summary == [["NA", "5.00", "4.00"], ["007", "0.00", "0.00"]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("01/02/2024,a,1", "row 3: the date '01/02/2024'"),
        ('2024-01-02,a,"1,5"', "row 3: the amount '1,5'"),
        ("2024-01-02,,1", "row 3: the account"),
        ("2024-01-02,A,1", "row 3: the account 'A'"),
        ("2024-01-02,a,1,5", "line 3"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    (path := tmp_path / "ledger.csv").write_text(f"date,account,amount\n2024-01-01,a,1\n{row}\n")
    with pytest.raises(SystemExit, match=message):
        main([str(path)])


def test_the_plot_names_each_account_as_it_is_written(tmp_path):
    matplotlib = pytest.importorskip("matplotlib")
    (path := tmp_path / "ledger.csv").write_text("date,account,amount\n2024-01-01,_$a^$<,1\n")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        main([str(path), str(tmp_path / "plot.svg")])
    assert ">_$a^$&lt;</text>" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
