"""Balances and drawdowns by account, from a CSV file with the columns date, account and amount.

A drawdown is how far a balance lies below its highest so far. Each account opens at 0. The rows may
be in any order, and an empty amount changes no balance. It needs pandas, and Matplotlib to plot.
"""

import argparse
import sys

import numpy as np
import pandas as pd

from upsweep import tables

COLUMNS = ["date", "account", "amount"]
MOST_PLOTTED = 10  # as many as Matplotlib has colours


def with_drawdowns(ledger: pd.DataFrame) -> pd.DataFrame:
    account = ledger["account"]
    balance = tables.ffill(tables.cumsum(ledger["amount"], by=account), by=account).fillna(0)
    peak = tables.cummax(balance, by=account).clip(lower=0)
    return ledger.assign(balance=balance, drawdown=peak - balance)


def read_ledger(path: str, separator: str, date_format: str) -> pd.DataFrame:
    """Sorted by date. Everything is read as text first, so that nothing is guessed."""
    rows = pd.read_csv(
        path, sep=separator, header=None, dtype=str, na_filter=False, skip_blank_lines=False
    )
    rows = rows.apply(lambda column: column.str.strip().str.normalize("NFKC"))
    rows = rows[(rows != "").any(axis=1)]
    names = [] if rows.empty else rows.iloc[0].str.lower().tolist()
    if any(names.count(name) != 1 for name in COLUMNS):
        raise ValueError(f"the first row must name {COLUMNS}, but is {names}; see --separator")
    if len(rows) == 1:
        raise ValueError("there is no row below the names")
    text = rows.iloc[1:].set_axis(names, axis=1)[COLUMNS]
    date = pd.to_datetime(text["date"], format=date_format, errors="coerce", utc=True)
    amount = pd.to_numeric(text["amount"], errors="coerce").astype(float)
    usual = text["account"].groupby(text["account"].str.casefold()).transform("first")
    for name, bad, wanted in (
        ("date", date.isna(), f"a date of the form {date_format}; see --date-format"),
        ("account", text["account"] == "", "a name"),
        ("account", text["account"] != usual, "in the same case as on an earlier row"),
        ("amount", ~np.isfinite(amount) & (text["amount"] != ""), "a number such as -1234.5"),
    ):
        if bad.any():
            row = bad.idxmax()
            raise ValueError(f"row {row + 1}: the {name} {text[name][row]!r} is not {wanted}")
    return text.assign(date=date, amount=amount).sort_values("date", kind="stable")


def plot(ledger: pd.DataFrame, accounts: pd.Index, path: str) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["text.parse_math"] = False  # an account's name may have dollar signs
    pyplot.rcParams["date.converter"] = "concise"
    figure, (upper, lower) = pyplot.subplots(2, sharex=True, figsize=(8, 5), layout="constrained")
    for account in accounts:
        rows = ledger[ledger["account"] == account]
        upper.step(rows["date"], rows["balance"], where="post")
        lower.step(rows["date"], rows["drawdown"], where="post")
    upper.set_ylabel("Balance")
    lower.set_ylabel("Drawdown from the peak")
    lower.invert_yaxis()
    figure.legend(upper.lines, list(accounts), loc="outside right upper", title="Deepest first")
    figure.savefig(path)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ledger", help="the CSV file, in UTF-8")
    parser.add_argument("plot", nargs="?", help="an image to write, such as drawdowns.png")
    parser.add_argument("--separator", default=",")
    parser.add_argument("--date-format", default="ISO8601", help="such as %%d/%%m/%%Y")
    options = parser.parse_args(arguments)
    try:
        ledger = with_drawdowns(read_ledger(options.ledger, options.separator, options.date_format))
        summary = ledger.groupby("account").agg(
            balance=("balance", "last"), deepest_drawdown=("drawdown", "max")
        )
        summary = summary.sort_values("deepest_drawdown", ascending=False, kind="stable")
        if options.plot:
            plot(ledger, summary.index[:MOST_PLOTTED], options.plot)
    except (OSError, ValueError) as error:
        sys.exit(f"{options.ledger}: {error}")
    print(summary.reset_index().to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    main(sys.argv[1:])
