"""Usage: check.py CASES COMPILER [OPTION...]

Compiles CASES once. Each line that ends in a comment must fail, and its first error must be a
sentence of upsweep's that holds the comment's words. No other line may fail.
"""

import os
import re
import subprocess
import sys
from pathlib import Path


def first_errors(log: str, cases: str) -> dict[int, str]:
    """By line of CASES. GCC names the line before an error in a header, and clang after it."""
    errors: dict[int, str] = {}
    line = 0
    waiting = None
    for text in log.splitlines():
        place = re.match(rf"{re.escape(cases)}:(\d+):", text)
        error = re.search(r": (?:fatal )?error: (.*)", text)
        if place and (error or "required from here" in text):
            line = int(place[1])
        if error and (place or "required from here" in log):
            errors.setdefault(line, error[1])
        elif error:
            waiting = error[1]
        elif place and waiting and "requested here" in text:
            errors.setdefault(int(place[1]), waiting)
            waiting = None
    return errors


def main(cases: str, *compiler: str) -> int:
    command = [*compiler, "-std=c++20", "-fsyntax-only", cases]
    environment = {**os.environ, "LC_ALL": "C"}
    log = subprocess.run(
        command, capture_output=True, text=True, env=environment, check=False
    ).stderr
    errors = first_errors(log, cases)
    lines = enumerate(Path(cases).read_text(encoding="utf-8").splitlines(), 1)
    wanted = {number: text.split("// ")[1] for number, text in lines if re.search("; +// ", text)}
    faults = 0
    for number in sorted(wanted.keys() | errors.keys()):
        sentence = errors.get(number, "").partition("upsweep: ")[2]
        if number not in wanted or wanted[number] not in sentence:
            print(f"{cases}:{number}: wanted {wanted.get(number)}; got {errors.get(number)}")
            faults += 1
    print(f"{len(wanted)} mistakes, {faults} not explained")
    return 0 if wanted and not faults else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
