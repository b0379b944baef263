"""Loads a checkpoint that fewbits quantized to nf4 in transformers, and compares its logits with
those of the same model quantized by bitsandbytes on loading.

Usage: python load_in_transformers.py MODEL FOLDER
FOLDER holds the model.safetensors from "fewbits quantize hf:MODEL … --format nf4".
Needs torch, transformers, accelerate and bitsandbytes.
"""

import sys

import torch
from transformers import AutoConfig, AutoModelForCausalLM, BitsAndBytesConfig

model, folder = sys.argv[1:]
nf4 = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
config = AutoConfig.from_pretrained(model)
config.quantization_config = nf4.to_dict()
config.save_pretrained(folder)


def logits(source, **options):
    network = AutoModelForCausalLM.from_pretrained(source, device_map="cpu", dtype=torch.float32, **options)
    # A quantized checkpoint's other tensors keep their stored precision, whatever `dtype` says.
    for parameter in network.parameters():
        if parameter.is_floating_point():
            parameter.data = parameter.data.float()
    with torch.no_grad():
        return network(torch.arange(100, 116)[None]).logits


ours, theirs = logits(folder), logits(model, quantization_config=nf4)
print(f"largest logit {theirs.abs().max():.3g}, largest difference {(ours - theirs).abs().max():.3g}")
