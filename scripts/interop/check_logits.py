"""Checks that fewbits' forward pass gives transformers' logits, on the CPU and on the GPU, for a
tiny random model of each architecture.

Usage: python check_logits.py
Needs Deno, torch and transformers.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy
import torch
import transformers

MAKER = Path(__file__).resolve().with_name("tiny_logits.ts")
TOKENS = [(37 * position + 5) % 384 for position in range(100)]
# The logits are about 1, and both sides compute in f32.
TOLERANCE = 1e-4


def their_logits(folder: Path) -> numpy.ndarray:
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        return model(torch.tensor([TOKENS])).logits[0].numpy()


transformers.logging.disable_progress_bar()
with tempfile.TemporaryDirectory() as root:
    subprocess.run(["deno", "run", "-A", str(MAKER), root, *map(str, TOKENS)], check=True)
    for folder in sorted(Path(root).iterdir()):
        theirs = their_logits(folder)
        for side in ("cpu", "gpu"):
            worst = abs(numpy.load(folder / f"{side}.npy") - theirs).max()
            print(f"{folder.name}, {side}: the logits differ by at most {worst:.1e}")
            assert worst < TOLERANCE
