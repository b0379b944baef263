"""Reads what write_samples.ts wrote with each format's own library, and compares the values.

Usage: python read_samples.py FOLDER
Needs numpy, gguf, safetensors, torch and bitsandbytes.
"""

import sys
from pathlib import Path

import bitsandbytes as bnb
import gguf
import numpy as np
from safetensors.torch import load_file

folder = Path(sys.argv[1])

for code in ("f2", "f4", "f8"):
    expected: np.ndarray = np.arange(24, dtype=code).reshape(2, 3, 4)
    np.testing.assert_array_equal(np.load(folder / f"{code}.npy"), expected, strict=True)
print("numpy: 3 types equal")

tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(folder / "ggml.gguf").tensors}
names = [name for name in tensors if f"expected_{name}" in tensors]
for name in names:
    values = gguf.dequantize(tensors[name].data, tensors[name].tensor_type)
    np.testing.assert_array_equal(values, tensors[f"expected_{name}"].data, name)
print(f"gguf: {len(names)} types equal")

tensors = load_file(folder / "all.safetensors")
for name in ("f32", "f16", "bf16"):
    np.testing.assert_array_equal(tensors[name].float(), tensors[f"expected_{name}"], name)
print(f"safetensors: {len(tensors)} arrays loaded, 3 float types equal")

for file in ("4bit.safetensors", "4bit_odd.safetensors"):
    tensors = load_file(folder / file)
    names = [name for name in tensors if f"expected_{name}" in tensors]
    for name in names:
        state = {key: value for key, value in tensors.items() if key.startswith(f"{name}.")}
        weight = bnb.nn.Params4bit.from_prequantized(tensors[name], state, device="cpu")
        values = bnb.functional.dequantize_4bit(weight.data, weight.quant_state)
        np.testing.assert_array_equal(values, tensors[f"expected_{name}"], name)
    print(f"bitsandbytes: {len(names)} formats equal in {file}")
