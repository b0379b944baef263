"""Records the points that ggml's iq1, iq2 and iq3 types choose from, as its gguf package has them.

pip install gguf && python scripts/make_lattices.py
"""

import textwrap
from pathlib import Path

from gguf import quants

OUTPUT = Path(__file__).resolve().parents[1] / "src/io/gguf/decode_only/lattices.generated.ts"
HEADER = """\
// Written by scripts/make_lattices.py. Do not edit.
// Each word is a point, and each of its digits picks one of the levels.
"""


def source_of(name: str) -> str:
    ggml_type = getattr(quants, name)
    ggml_type.init_grid()
    levels = list(ggml_type.grid_map)
    points = ["".join(str(levels.index(x)) for x in point) for point in ggml_type.grid[0, 0]]
    words = textwrap.fill(" ".join(points), 100)
    return f"\nexport const {name} = {{\n  levels: {levels},\n  points: `\n{words}`,\n}};\n"


NAMES = ["IQ1_S", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S"]
OUTPUT.write_text(HEADER + "".join(map(source_of, NAMES)), newline="\n")
