"""Usage: extract.py FENCE OUTPUT PAGE...

Writes a program that runs each code block fenced as FENCE, as the body of a function of its own.
"""

import json
import re
import sys
from pathlib import Path

fence, output, *pages = sys.argv[1:]
includes = ["<cassert>", "<string>", "<vector>", "<upsweep/upsweep.hpp>"]
functions: list[str] = []
for page in pages:
    text = Path(page).read_text(encoding="utf-8")
    for block in re.finditer(rf"^```{fence}\n(.*?)^```", text, re.M | re.S):
        includes += re.findall(r"^#include (\S+)", block[1], re.M)
        body = re.sub(r"^#include .*", "", block[1], flags=re.M)
        line = text.count("\n", 0, block.start(1)) + 1
        header = f"static void snippet_{len(functions)}() {{"
        functions.append(f"{header}\n#line {line} {json.dumps(page)}\n{body}}}\n")
if not functions:
    sys.exit(f"no code block is fenced as {fence}")

calls = "".join(f"snippet_{number}();\n" for number in range(len(functions)))
if fence.endswith("mpi"):
    includes.append("<upsweep/mpi.hpp>")
    calls = f"MPI_Init(nullptr, nullptr);\n{calls}MPI_Finalize();\n"
lines = [f"#include {name}\n" for name in dict.fromkeys(includes)]
Path(output).write_text("".join([*lines, *functions, f"int main() {{\n{calls}}}\n"]), "utf-8")
