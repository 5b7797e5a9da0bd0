"""`--by`, against the command's own scan of each group alone, and against plain loops."""

import random
from pathlib import Path

import numpy as np
import pytest
from conftest import Scan

LEDGER = 'account,amount\nAl,1\n"Bo, Jr",10\nAl,2\nNA,5\n"Bo, Jr",20\nal,7\n'
BY = ("--column", "amount", "--by", "account")


def table(keys: list[str], values: list[int] | list[float]) -> str:
    return "account,amount\n" + "".join(f"{k},{v}\n" for k, v in zip(keys, values, strict=True))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LEDGER, BY),
        (LEDGER, ("--column", 2, "--by", "ACCOUNT")),
        (LEDGER, ("--column", "amount", "--by", 1)),
        ("\ufeffLedger\r\n" + LEDGER.replace("Al,2", '"Al" ,2').replace("\n", "\r\n"), BY),
        ("amount account\n1 a\n10 b # note\n2 a\n\n5 c\n20 b\n7 d\n", BY),
        ("amount account\n1 a\n10 b\n2 a\n5 c\n20 b\n7 d\n", ("--column", 1, "--by", "account")),
        ("1\t1\n01\t10\n1\t2\n1.0\t5\n01\t20\n2\t7\n", ("--column", 2, "--by", 1)),
    ],
)
def test_each_key_has_its_own_balance(scan: Scan, text: str, options: tuple[object, ...]) -> None:
    assert scan(*options, stdin=text) == b"1\n10\n3\n5\n30\n7\n"


@pytest.mark.parametrize("flags", [(), ("-e", "-r")])
@pytest.mark.parametrize(
    ("op", "step"),
    [("sum", 1), ("prod", 1), ("min", 1), ("xor", 1), ("argmax", 1)]
    + [(op, 0.5) for op in ("sum", "prod", "max", "argmin")],
)
def test_a_group_gets_what_it_would_alone(
    scan: Scan, op: str, step: float, flags: tuple[str, ...]
) -> None:
    draw = random.Random(1)
    keys = draw.choices("ab", k=25)
    values = [step * draw.choice([-3, -1, 2, 5, 7]) for _ in keys]
    results = scan(*BY, "--op", op, *flags, stdin=table(keys, values)).split()
    for key in "ab":
        own = [i for i, k in enumerate(keys) if k == key]
        alone = scan("--op", op, *flags, stdin=" ".join(str(values[i]) for i in own))
        assert [results[i] for i in own] == alone.split()


@pytest.mark.parametrize("other", ["rené 7", "Rene\u0301 7", "René\u00a07.", "René7.0", "Renée 7"])
def test_keys_that_look_alike_get_a_warning(scan: Scan, other: str) -> None:
    done = scan.run(*BY, stdin=table(["René 7", other], [1, 2]))
    assert done.stdout == b"1\n2\n"
    assert (b"look alike" in done.stderr) == (other != "Renée 7")


def test_a_nan_stays_in_its_group(scan: Scan) -> None:
    text = "account,amount\na,1\nb,nan\na,2\nb,3\n"
    assert scan(*BY, stdin=text) == b"1.0\nnan\n3.0\nnan\n"
    assert scan(*BY, "--op", "nansum", stdin=text) == b"1.0\n0.0\n3.0\n3.0\n"


def test_overflow_is_judged_within_a_group(scan: Scan) -> None:
    big = 2**62
    assert scan(*BY, stdin=table(["a", "b", "c"], [big] * 3)).split() == [b"%d" % big] * 3
    twice = table(["a", "b", "a"], [big, -big, big])
    assert "overflows" in scan.error(*BY, stdin=twice)
    assert scan(*BY, "-e", stdin=twice).split() == [b"0", b"0", b"%d" % big]
    assert "overflows" in scan.error(*BY, "-e", stdin=twice + "a,0\n")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (LEDGER, ("--by", "account"), "--column"),
        (LEDGER, (*BY, "--axis", 0), "--axis"),
        (LEDGER, ("--column", 2, "--by", "name"), "no column is named 'name'; line 1 has"),
        (LEDGER, ("--column", 2, "--by", 3), "no column 3"),
        (LEDGER, ("--column", 2, "--by", 0), "count from 1"),
        ("a,1\nb,2\n", ("--column", 2, "--by", "a"), "Give --by a number"),
        ("k,k,amount\na,b,1\n", ("--column", 3, "--by", "k"), "give --by 1 or --by 2"),
        (LEDGER + ",4\n", BY, "line 8: its key, in column 1, is empty"),
        ("amount account\n1 room#1\n2 room#2\n", BY, "runs into a '#'"),
        ("\0" * 8, (*BY, "--dtype", "int32"), "are for text"),
    ],
)
def test_errors_name_their_cause(
    scan: Scan, text: str, options: tuple[object, ...], cause: str
) -> None:
    assert cause in scan.error(*options, "-o", "out.txt", stdin=text)


def test_groups_span_blocks(scan: Scan) -> None:
    rows = 2**20 + 3000
    Path("in.csv").write_text("account,amount\n" + "a,1\nb,2\nc,3\na,4\n" * (rows // 4))
    keys, values = np.tile([0, 1, 2, 0], rows // 4), np.tile([1, 2, 3, 4], rows // 4)
    scan("in.csv", *BY, "--reverse", "-o", "out.npy")
    for key in range(3):
        expected = np.cumsum(values[keys == key][::-1])[::-1]
        assert np.array_equal(np.load("out.npy")[keys == key], expected)
