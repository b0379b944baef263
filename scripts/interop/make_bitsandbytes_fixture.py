"""Writes a 4-bit checkpoint with bitsandbytes, and beside each weight what it dequantizes to.

Usage: python make_bitsandbytes_fixture.py FOLDER
Needs torch, bitsandbytes and safetensors.
"""

import sys
from pathlib import Path

import bitsandbytes as bnb
import torch
from safetensors.torch import save_file

torch.manual_seed(0)
checkpoint = {"ramp": torch.arange(24).reshape(2, 3, 4).bfloat16()}
for name, quant_type, nested, storage in [
    ("nf4", "nf4", False, torch.uint8),
    ("fp4", "fp4", False, torch.bfloat16),
    ("nested", "nf4", True, torch.uint8),
]:
    layer = bnb.nn.Linear4bit(
        64, 4, False, compress_statistics=nested, quant_type=quant_type, quant_storage=storage
    )
    layer.to("cpu")
    checkpoint |= layer.state_dict(prefix=f"{name}.")
    checkpoint[f"{name}.expected"] = bnb.functional.dequantize_4bit(
        layer.weight.data, layer.weight.quant_state
    )
save_file(checkpoint, Path(sys.argv[1]) / "bitsandbytes.safetensors")
