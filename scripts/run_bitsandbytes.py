"""Quantizes the jobs on standard input with bitsandbytes, for make_bitsandbytes_vectors.ts."""

import base64
import json
import sys
import types
from typing import Any

import torch

# bitsandbytes' native CPU kernel snaps each value to a 16-bit grid before it picks an 8-bit code,
# and so misses the nearest one now and then. Without that back end it runs its exact kernels.
sys.modules["bitsandbytes.backends.cpu.ops"] = types.ModuleType("ops")
torch.compiler.set_stance("force_eager")

import bitsandbytes  # noqa: E402
from bitsandbytes import functional  # noqa: E402


def encode(tensor: torch.Tensor) -> dict[str, str]:
    kind = {torch.uint8: "u8", torch.float32: "f32"}[tensor.dtype]
    return {kind: base64.b64encode(tensor.numpy().tobytes()).decode()}


def run(job: dict[str, Any]) -> dict[str, Any]:
    format, shape = job["format"], job["shape"]
    values = torch.frombuffer(bytearray(base64.b64decode(job["data"]["f32"])), dtype=torch.float32)
    if format["name"] == "dynamic8":
        codes, state = functional.quantize_blockwise(values, blocksize=format["blockSize"])
        restored = functional.dequantize_blockwise(codes, state)
    else:
        codes, state = functional.quantize_4bit(
            values.reshape(shape),
            blocksize=format["blockSize"],
            quant_type=format["name"],
            compress_statistics=format["doubleQuant"],
        )
        restored = functional.dequantize_4bit(codes, state)

    quantized = {"format": format, "shape": shape, "data": codes, "scales": state.absmax}
    if state.nested:
        quantized |= {"nestedScales": state.state2.absmax, "nestedOffset": state.offset.item()}
    return {"quantized": quantized, "restored": restored}


output = {
    "source": f"bitsandbytes {bitsandbytes.__version__}",
    "tables": {
        "nf4": functional.get_4bit_type("nf4", device="cpu"),
        "fp4": functional.get_4bit_type("fp4", device="cpu"),
        "dynamic8": functional.create_dynamic_map(),
    },
    "results": [run(job) for job in json.load(sys.stdin)],
}
json.dump(output, sys.stdout, default=encode)
