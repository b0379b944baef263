"""Checks the notebook's GPT-2 against the transformers library: the same tokens and logits.

Usage: python check_gpt2.py [MODEL]. It needs torch and transformers.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

HERE = Path(__file__).resolve().parent
TEXT = HERE.parents[1] / "notebooks/data/evaluation.txt"
TOKENS = 64
# Logits reach 100 and more, where f32 sums in another order differ by about 1e-4.
TOLERANCE = 1e-3

name = sys.argv[1] if len(sys.argv) > 1 else "distilbert/distilgpt2"
with tempfile.TemporaryDirectory() as folder:
    output = f"{folder}/logits.npy"
    command: list[str | Path] = [
        "deno",
        "run",
        "-A",
        HERE / "gpt2_logits.ts",
        name,
        TEXT,
        str(TOKENS),
        output,
    ]
    tokens = json.loads(subprocess.check_output(command))
    ours = numpy.load(output)

assert tokens == AutoTokenizer.from_pretrained(name).encode(TEXT.read_text("utf-8"))[:TOKENS]
with torch.no_grad():
    theirs = AutoModelForCausalLM.from_pretrained(name)(torch.tensor([tokens])).logits[0].numpy()
worst = abs(ours - theirs).max()
print(f"{ours.size} logits of up to {abs(theirs).max():.0f} differ by at most {worst:.1e}")
assert worst < TOLERANCE
