"""Lists the text architectures in which fewbits and transformers would quantize different layers.

src/model/transformers_layers.ts holds that list. No weights are made.
Usage: python survey_nf4_layers.py
Needs Deno, torch and transformers.
"""

import contextlib
import json
import subprocess
from pathlib import Path

import torch
import transformers
from transformers.core_model_loading import revert_weight_conversion
from transformers.models.auto import modeling_auto
from transformers.pytorch_utils import Conv1D
from transformers.quantizers.base import HfQuantizer
from transformers.quantizers.quantizers_utils import should_convert_module

TASKS = ["CAUSAL_LM", "SEQ_TO_SEQ_CAUSAL_LM", "SEQUENCE_CLASSIFICATION", "MASKED_LM"]
MOST = {
    "num_hidden_layers": 4,
    "num_experts": 4,
    "num_local_experts": 4,
    "n_routed_experts": 4,
    "first_k_dense_replace": 1,
}
LAYERS = Path(__file__).resolve().parents[2] / "src/model/transformers_layers.ts"
LINEAR_NAMES = f"""
import {{ layersOf }} from "{LAYERS.as_uri()}";
const linear = (tensors) =>
  [...layersOf(tensors)].flatMap(([name, layer]) => layer === "a linear layer" ? name : []);
console.log(JSON.stringify((await new Response(Deno.stdin.readable).json()).map(linear)));
"""


def checkpoint_of(class_name: str) -> dict[str, torch.Tensor]:
    """Empty tensors under their saved names. Those that transformers quantizes are int8."""
    model_class = getattr(transformers, class_name)
    config = model_class.config_class()
    for key, most in MOST.items():
        with contextlib.suppress(Exception):  # A config may lack the key, or derive it.
            setattr(config, key, min(getattr(config, key), most))
    with torch.device("meta"):
        model = model_class(config)
    skipped = HfQuantizer.get_modules_to_not_convert(model, None, model._keep_in_fp32_modules)
    quantized = {
        f"{name}.weight"
        for name, module in model.named_modules()
        if isinstance(module, Conv1D) or type(module) is torch.nn.Linear
        if should_convert_module(name, skipped)
    }
    tensors = {
        name: tensor.to(torch.int8 if name in quantized else torch.float32)
        for name, tensor in model.state_dict().items()
        if name not in model.all_tied_weights_keys
    }
    return dict(revert_weight_conversion(model, tensors))


def main() -> None:
    transformers.logging.set_verbosity_error()
    checkpoints = []
    for task in TASKS:
        classes = getattr(modeling_auto, f"MODEL_FOR_{task}_MAPPING_NAMES")
        for model_type, class_name in classes.items():
            with contextlib.suppress(Exception):  # Some have no usable default config.
                checkpoints.append((model_type, checkpoint_of(class_name)))
    listed = [
        [{"name": name, "shape": tensor.shape, "type": "f32"} for name, tensor in tensors.items()]
        for _, tensors in checkpoints
    ]
    answer = subprocess.check_output(
        ["deno", "eval", LINEAR_NAMES], input=json.dumps(listed), text=True
    )
    misjudged = {
        model_type
        for (model_type, tensors), ours in zip(checkpoints, json.loads(answer), strict=True)
        if set(ours) != {name for name, tensor in tensors.items() if tensor.dtype == torch.int8}
    }
    print(f"{len(misjudged)} of {len(dict(checkpoints))}: {' '.join(sorted(misjudged))}")


main()
