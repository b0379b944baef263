"""Checks that transformers loads fewbits' nf4 checkpoints of tiny random models, and gets the
logits that it gets by quantizing them itself, unless fewbits says that they will not load.

Usage: python check_nf4_checkpoints.py
Needs Deno, torch, transformers, accelerate and bitsandbytes.
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers

CLI = Path(__file__).resolve().parents[2] / "src/cli/mod.ts"
NF4 = {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4"}

TOKENS = torch.arange(3, 11)[None]
TEXT = {"input_ids": TOKENS}
TEXT_TO_TEXT = TEXT | {"decoder_input_ids": TOKENS}
IMAGE = {"pixel_values": torch.linspace(-1, 1, 3 * 8 * 8).reshape(1, 3, 8, 8)}

LAYERS = {"num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 64}
ENCODER = LAYERS | {"vocab_size": 64, "intermediate_size": 128}
DECODER = ENCODER | {"num_key_value_heads": 2, "pad_token_id": 0}
EXPERTS = DECODER | {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 64}
GPT2 = LAYERS | {"vocab_size": 64}
T5 = {"vocab_size": 64, "d_model": 64, "d_kv": 32, "d_ff": 128, "num_layers": 1, "num_heads": 2}


@dataclass
class Case:
    name: str
    class_name: str
    config: dict[str, Any]
    inputs: dict[str, torch.Tensor] = field(default_factory=TEXT.copy)
    flags: tuple[str, ...] = ()
    fused: bool = False
    loads: bool = True


CASES = [
    Case("Llama", "LlamaForCausalLM", DECODER),
    Case("experts", "Qwen3MoeForCausalLM", EXPERTS),
    Case("fused experts", "Qwen3MoeForCausalLM", EXPERTS, fused=True),
    Case(
        "a shared expert", "Qwen2MoeForCausalLM", EXPERTS | {"shared_expert_intermediate_size": 64}
    ),
    Case("T5", "T5ForConditionalGeneration", T5, TEXT_TO_TEXT),
    Case("a score head", "LlamaForSequenceClassification", DECODER),
    Case("a biased head of one row", "BertForSequenceClassification", ENCODER | {"num_labels": 1}),
    Case("GPT-2 transposed", "GPT2LMHeadModel", GPT2, flags=("--transpose", r"c_(attn|proj|fc)")),
    Case("GPT-2 as stored", "GPT2LMHeadModel", GPT2, loads=False),
    Case("GPT-2 all transposed", "GPT2LMHeadModel", GPT2, flags=("--transpose", "."), loads=False),
    Case(
        "a convolution",
        "ViTForImageClassification",
        LAYERS | {"image_size": 8, "patch_size": 4},
        IMAGE,
    ),
    Case("Falcon", "FalconForCausalLM", GPT2, loads=False),
]


def logits_of(case: Case, folder: Path, **options: Any) -> torch.Tensor:
    model_class = getattr(transformers, case.class_name)
    model = model_class.from_pretrained(folder, device_map="cpu", dtype=torch.float32, **options)
    for module in model.modules():
        # On some processors bitsandbytes would round to bf16, and need rows in multiples of 32.
        module.support_avx512bf16_for_cpu = False
    with torch.no_grad():
        return torch.as_tensor(model(**case.inputs).logits)


def check(case: Case, floats: Path, quantized: Path) -> None:
    torch.manual_seed(0)
    model_class = getattr(transformers, case.class_name)
    model = model_class(model_class.config_class(**case.config))
    model.save_pretrained(floats, save_original_format=not case.fused)

    config = json.loads((floats / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "bitsandbytes"} | NF4
    (quantized / "config.json").write_text(json.dumps(config))
    command = ["deno", "run", "--allow-all", str(CLI), "quantize", str(floats)]
    command += [str(quantized / "model.safetensors"), "--format", "nf4", "--device", "cpu"]
    said = subprocess.check_output([*command, *case.flags], stderr=subprocess.STDOUT, text=True)
    assert ("will not load" not in said) == case.loads, f"{case.name}: fewbits said\n{said}"

    theirs = logits_of(case, floats, quantization_config=transformers.BitsAndBytesConfig(**NF4))
    try:
        torch.testing.assert_close(logits_of(case, quantized), theirs, rtol=0, atol=1e-6)
    except Exception:
        if case.loads:
            raise
    else:
        assert case.loads, f"{case.name}: it loads, though fewbits said\n{said}"
    print(f"{case.name}: {'the same logits' if case.loads else 'does not load, as fewbits said'}")


transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
for each in CASES:
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as output:
        check(each, Path(source), Path(output))
