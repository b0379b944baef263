"""Writes tests/io/fixtures/schemes: one tiny layer for each scheme, packed by its owner's library.

cases.json has each layer's config, and a hash of the values that the same library decodes in f32.

    pip install torch transformers gptqmodel autoawq compressed-tensors nvidia-modelopt "mlx[cpu]"
    pip install --no-deps auto-gptq
    python scripts/interop/make_scheme_fixtures.py
"""

import hashlib
import importlib.metadata
import json
import runpy
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file

FOLDER = Path(__file__).parents[2] / "tests/io/fixtures/schemes"
LAYER = "model.layers.0.mlp.up_proj"
ROWS, COLS, GROUP = 32, 96, 32

Arrays = dict[str, torch.Tensor]


class Case(NamedTuple):
    name: str
    owner: str
    config: dict[str, Any]
    arrays: Arrays  # By what follows the layer's name.
    values: torch.Tensor


def weights(*shape: int) -> torch.Tensor:
    """Rows of different sizes. The first is positive, which makes its zero points 0."""
    values = torch.randn(shape or (ROWS, COLS)) * 0.05
    values *= torch.rand(values.shape[:-1]).unsqueeze(-1) + 0.5
    values[..., 0, :].abs_()
    return values


def dotted(arrays: Arrays) -> Arrays:
    return {f".{name}": array.detach().clone() for name, array in arrays.items()}


def rounded_layer(bits: int, groups: torch.Tensor, symmetric: bool) -> tuple[Any, Any, Any]:
    """A layer on a grid, with its scales and zero points as [outputs, groups], ready to pack."""
    shape = (ROWS, int(groups.max()) + 1)
    scales = (torch.rand(shape) + 0.5).div(2**bits).half().float()
    zeros = torch.full(shape, 2 ** (bits - 1)) if symmetric else torch.randint(1, 2**bits, shape)
    layer = torch.nn.Linear(len(groups), ROWS, bias=False)
    codes = torch.randint(2**bits, (ROWS, len(groups)))
    layer.weight.data = scales[:, groups] * (codes - zeros[:, groups])
    return layer, scales, zeros.float()


def groups_of(size: int, shuffled: bool) -> torch.Tensor:
    order = torch.randperm(COLS) if shuffled else torch.arange(COLS)
    return (order // (size if size > 0 else COLS)).int()


def auto_gptq_cases() -> Iterator[Case]:
    # The package as a whole no longer imports, and this file stands alone.
    path = "auto_gptq/nn_modules/qlinear/qlinear_cuda.py"
    located = importlib.metadata.distribution("auto-gptq").locate_file(path)
    quant_linear = runpy.run_path(str(located))["QuantLinear"]
    for name, bits, size, symmetric, shuffled in [
        ("2", 2, GROUP, False, False),
        ("3_ordered", 3, GROUP, False, True),
        ("4_symmetric", 4, GROUP, True, False),
        ("8_by_row", 8, -1, False, False),
    ]:
        groups = groups_of(size, shuffled)
        packed = quant_linear(bits, size, COLS, ROWS, False)
        packed.pack(*rounded_layer(bits, groups, symmetric), groups)
        values = packed(torch.eye(COLS)).T
        arrays = dotted({**packed.state_dict(), "scales": packed.scales.half()})
        config = {"bits": bits, "group_size": size, "sym": symmetric, "desc_act": shuffled}
        yield Case(
            f"autogptq_{name}", "auto-gptq", {"quant_method": "gptq", **config}, arrays, values
        )


def gptq_model_cases() -> Iterator[Case]:
    from gptqmodel.nn_modules.qlinear.torch import TorchLinear
    from gptqmodel.quantization import QuantizeConfig
    from gptqmodel.utils.model import convert_gptq_v2_to_v1_format_module

    for name, bits, size, layout, shuffled in [
        ("3_v1", 3, GROUP, "gptq", False),
        ("4_v1_ordered", 4, GROUP, "gptq", True),
        ("4_v2_ragged", 4, 64, "gptq_v2", False),
        ("8_v2", 8, GROUP, "gptq_v2", False),
    ]:
        groups = groups_of(size, shuffled)
        layer, scales, zeros = rounded_layer(bits, groups, False)
        # A zero point of 0 is what the first version cannot store plainly.
        layer.weight.data[:2] += (scales * zeros)[:2, groups]
        zeros[:2] = 0
        packed = TorchLinear(bits, size, False, shuffled, COLS, ROWS)
        packed.pack_original(layer, scales, zeros, groups)
        packed.post_init()
        packed.scales = packed.scales.float()
        values = packed.dequantize_weight().T
        config = QuantizeConfig(
            bits=bits, group_size=size, sym=False, desc_act=shuffled, format=layout
        )
        config.meta_set_versionable(
            "quantizer", [f"gptqmodel:{importlib.metadata.version('gptqmodel')}"]
        )
        if layout == "gptq":
            convert_gptq_v2_to_v1_format_module(packed, config)
        arrays = dotted({**packed.state_dict(), "scales": packed.scales.half()})
        saved = config.to_dict()
        saved["meta"] = {"quantizer": saved["meta"]["quantizer"]}  # The rest describes the machine.
        yield Case(f"gptqmodel_{name}", "gptqmodel", saved, arrays, values)


def awq_cases() -> Iterator[Case]:
    from awq.models._config import AwqConfig
    from awq.modules.linear.gemm import WQLinear_GEMM
    from awq.utils.packing_utils import dequantize_gemm

    layer, scales, zeros = rounded_layer(4, groups_of(GROUP, False), False)
    packed = WQLinear_GEMM.from_linear(layer, 4, GROUP, scales=scales.T, zeros=zeros.T)
    values = dequantize_gemm(packed.qweight, packed.qzeros, packed.scales.float(), 4, GROUP).T
    config = AwqConfig(q_group_size=GROUP).to_transformers_dict()
    yield Case("awq", "autoawq", config, dotted(packed.state_dict()), values)


def compressed_tensors_cases() -> Iterator[Case]:
    from compressed_tensors import quantization as ct
    from compressed_tensors.compressors import BaseCompressor
    from compressed_tensors.compressors.format import infer_module_format
    from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam

    def preset(name: str, **changes: Any) -> Any:
        scheme = ct.preset_name_to_scheme(name, ["Linear"])
        scheme.weights = ct.QuantizationArgs(**{**scheme.weights.model_dump(), **changes})
        return scheme

    for name, scheme, dtype, shape in [
        ("int4", preset("W4A16", group_size=GROUP), torch.bfloat16, (20, COLS)),
        ("int4_zeros", preset("W4A16_ASYM", group_size=GROUP), torch.float32, (20, COLS)),
        (
            "int3_zeros",
            preset("W3A16", group_size=GROUP, symmetric=False),
            torch.float16,
            (20, COLS),
        ),
        ("int8_by_row", preset("W8A8"), torch.bfloat16, (20, 50)),
        ("int8_zeros", preset("W8A8", symmetric=False), torch.float32, (20, 50)),
        ("fp8_by_tensor", preset("FP8"), torch.bfloat16, (20, 50)),
        ("fp8_by_row", preset("FP8_DYNAMIC"), torch.bfloat16, (20, 50)),
        ("fp8_ragged", preset("FP8_BLOCK", block_structure=[16, 32]), torch.float32, (37, 70)),
        ("nvfp4", preset("NVFP4A16"), torch.bfloat16, (20, 128)),
        ("mxfp4", preset("MXFP4A16"), torch.bfloat16, (20, COLS)),
        ("mxfp8", preset("MXFP8A16"), torch.bfloat16, (20, COLS)),
    ]:
        weight, args = weights(*shape).to(dtype), scheme.weights
        share = {"tensor": shape, "channel": (1, shape[1]), "block": args.block_structure}
        size = share.get(args.strategy, (1, args.group_size))
        low, high = (
            sign * torch.nn.functional.max_pool2d(sign * weight[None], size, ceil_mode=True)[0]
            for sign in (-1, 1)
        )
        if args.strategy == "tensor":
            low, high = low.flatten(), high.flatten()
        state = {"weight": weight}
        if args.strategy == "tensor_group":
            state["weight_global_scale"] = generate_gparam(weight.min(), weight.max())
        state["weight_scale"], state["weight_zero_point"] = calculate_qparams(
            low, high, args, state.get("weight_global_scale")
        )
        scheme.format = infer_module_format(torch.nn.Linear, scheme).value
        compressor = BaseCompressor.get_value_from_registry(scheme.format)
        arrays = compressor.compress(state, scheme)
        config = ct.QuantizationConfig(config_groups={"group_0": scheme}, format=scheme.format)
        saved = json.loads(config.model_dump_json(exclude_none=True))
        values = decompress_in_f32(compressor, arrays, scheme)
        yield Case(f"ct_{name}", "compressed-tensors", saved, dotted(arrays), values)


def decompress_in_f32(compressor: Any, arrays: Arrays, scheme: Any) -> torch.Tensor:
    """compressed-tensors computes in the type of the scales, and for NVFP4 always in bf16."""
    from compressed_tensors.compressors.nvfp4.helpers import unpack_fp4_from_uint8
    from compressed_tensors.quantization import dequantize

    scales = arrays["weight_scale"]
    wide = {**arrays, "weight_scale": scales.float() if scales.is_floating_point() else scales}
    if "weight_global_scale" not in arrays:
        return compressor.decompress(wide, scheme)["weight"]
    rows, pairs = arrays["weight_packed"].shape
    codes = unpack_fp4_from_uint8(arrays["weight_packed"], rows, 2 * pairs, torch.float32)
    return dequantize(
        codes, wide["weight_scale"], args=scheme.weights, global_scale=arrays["weight_global_scale"]
    )


def mlx_cases() -> Iterator[Case]:
    import mlx.core as mx

    def to_torch(array: Any) -> torch.Tensor:
        if array.dtype == mx.bfloat16:
            return to_torch(array.astype(mx.float32)).bfloat16()
        return torch.from_numpy(np.array(array))

    for name, mode, bits, size, dtype, shape in [
        ("2", "affine", 2, 32, mx.float16, (8, COLS)),
        ("3", "affine", 3, 32, mx.bfloat16, (8, COLS)),
        ("4_experts", "affine", 4, 64, mx.float32, (3, 8, 128)),
        ("5", "affine", 5, 128, mx.float16, (8, 128)),
        ("6", "affine", 6, 32, mx.float16, (8, COLS)),
        ("8", "affine", 8, 32, mx.bfloat16, (8, COLS)),
        ("mxfp4", "mxfp4", 4, 32, mx.bfloat16, (8, COLS)),
        ("mxfp8", "mxfp8", 8, 32, mx.bfloat16, (8, COLS)),
        ("nvfp4", "nvfp4", 4, 16, mx.bfloat16, (8, 128)),
    ]:
        config = {"group_size": size, "bits": bits, "mode": mode}
        packed = mx.quantize(mx.array(weights(*shape).numpy()).astype(dtype), **config)
        wide = [each.astype(mx.float32) if each.dtype == dtype else each for each in packed]
        values = to_torch(mx.dequantize(*wide, **config, dtype=mx.float32))
        arrays = dict(zip(["weight", "scales", "biases"], map(to_torch, packed), strict=False))
        yield Case(f"mlx_{name}", "mlx", config, dotted(arrays), values)


def model_opt_cases() -> Iterator[Case]:
    from modelopt.torch.export.convert_hf_config import convert_hf_quant_config_format
    from modelopt.torch.quantization.qtensor import FP8QTensor, NVFP4QTensor

    def config(**settings: Any) -> dict[str, Any]:
        return convert_hf_quant_config_format({"quantization": settings})

    packed, scales, whole = NVFP4QTensor.quantize(weights(20, 128), 16)
    values = packed.dequantize(scale=scales, double_scale=whole, block_sizes={-1: 16})
    arrays = {"weight": packed._quantized_data, "weight_scale": scales, "weight_scale_2": whole}
    arrays["input_scale"] = torch.tensor(0.25)
    saved = config(quant_algo="NVFP4", group_size=16)
    yield Case("modelopt_nvfp4", "nvidia-modelopt", saved, dotted(arrays), values)

    packed, scales = FP8QTensor.quantize(weights(20, 50))
    arrays = {"weight": packed._quantized_data, "weight_scale": scales}
    values = packed.dequantize(scale=scales)
    yield Case("modelopt_fp8", "nvidia-modelopt", config(quant_algo="FP8"), dotted(arrays), values)


def transformers_cases() -> Iterator[Case]:
    from transformers import FineGrainedFP8Config
    from transformers.integrations.finegrained_fp8 import Fp8Dequantize, Fp8Quantize
    from transformers.integrations.mxfp4 import convert_moe_packed_tensors

    for name, scale_format, shape in [("tiles", "float", ()), ("experts", "ue8m0", (2, 32, 64))]:
        config = FineGrainedFP8Config(weight_block_size=(16, 32), scale_fmt=scale_format)
        quantizer = SimpleNamespace(quantization_config=config)
        arrays = Fp8Quantize(quantizer).convert({".weight": weights(*shape)})
        values = Fp8Dequantize(quantizer)._dequantize_one(*arrays.values(), torch.float32)
        yield Case(f"fp8_{name}", "transformers", config.to_dict(), arrays, values)

    # Packing needs a GPU's kernels, but any bytes are valid codes.
    blocks = torch.randint(256, (2, 8, 3, 16), dtype=torch.uint8)
    scales = torch.randint(118, 128, (2, 8, 3), dtype=torch.uint8)
    values = convert_moe_packed_tensors(blocks, scales, dtype=torch.float32).transpose(1, 2)
    arrays = {"_blocks": blocks, "_scales": scales}
    yield Case("gpt_oss", "transformers", {"quant_method": "mxfp4"}, arrays, values)


def record(case: Case) -> dict[str, Any]:
    arrays = {LAYER + name: array.contiguous() for name, array in case.arrays.items()}
    save_file(arrays, FOLDER / f"{case.name}.safetensors")
    values = case.values.detach().float().contiguous() + 0.0  # A zero loses its sign.
    return {
        "owner": f"{case.owner} {importlib.metadata.version(case.owner)}",
        "config": {"quantization" if case.owner == "mlx" else "quantization_config": case.config},
        "shape": values.shape,
        "sha256": hashlib.sha256(values.numpy().tobytes()).hexdigest(),
    }


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    cases: dict[str, Any] = {}
    for cases_of_owner in [
        auto_gptq_cases,
        gptq_model_cases,
        awq_cases,
        compressed_tensors_cases,
        mlx_cases,
        model_opt_cases,
        transformers_cases,
    ]:
        torch.manual_seed(1)
        cases |= {case.name: record(case) for case in cases_of_owner()}
    (FOLDER / "cases.json").write_text(json.dumps(cases))
    print(f"Wrote {len(cases)} cases. Now run deno fmt")


if __name__ == "__main__":
    main()
