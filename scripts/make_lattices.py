"""Records the points that ggml's iq1, iq2 and iq3 types choose from, as its gguf package has them.

pip install gguf && python scripts/make_lattices.py
"""

import base64
import textwrap
from pathlib import Path

from gguf import quants

OUTPUT = Path(__file__).resolve().parents[1] / "src/formats/lattice/points.generated.ts"
HEADER = "// Written by scripts/make_lattices.py. Do not edit. points.ts explains the members.\n"


def source_of(name: str) -> str:
    ggml_type = getattr(quants, name)
    ggml_type.init_grid()
    levels = list(ggml_type.grid_map)
    points = ggml_type.grid[0, 0]
    numbers = [sum(levels.index(x) * len(levels) ** i for i, x in enumerate(p)) for p in points]
    if numbers != sorted(set(numbers)):
        raise ValueError(f"Cannot store {name} as a bitmap: its points are not in rising order")
    bitmap = sum(1 << number for number in numbers).to_bytes(numbers[-1] // 8 + 1, "little")
    text = textwrap.fill(base64.b64encode(bitmap).decode(), 100)
    members = f"  levels: {levels},\n  size: {len(points[0])},\n  bitmap: `\n{text}`,\n"
    return f"\nexport const {name} = {{\n{members}}};\n"


NAMES = ["IQ1_S", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S"]
OUTPUT.write_text(HEADER + "".join(map(source_of, NAMES)), newline="\n")
