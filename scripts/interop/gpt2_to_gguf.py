"""Converts GPT-2 from Hugging Face to a float GGUF, with llama.cpp's own `gguf` package.

Usage: python gpt2_to_gguf.py MODEL OUTPUT.gguf
"""

import json
import re
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

model, output = sys.argv[1:]
folder = Path(
    snapshot_download(
        model, allow_patterns=["config.json", "vocab.json", "merges.txt", "model.safetensors"]
    )
)
config = json.loads((folder / "config.json").read_text())
vocabulary = json.loads((folder / "vocab.json").read_text("utf-8"))
tokens = sorted(vocabulary, key=vocabulary.get)
end = config["eos_token_id"]

writer = gguf.GGUFWriter(output, "gpt2")
writer.add_name(model)
writer.add_file_type(gguf.LlamaFileType.ALL_F32)
writer.add_block_count(config["n_layer"])
writer.add_context_length(config["n_ctx"])
writer.add_embedding_length(config["n_embd"])
writer.add_feed_forward_length(4 * config["n_embd"])
writer.add_head_count(config["n_head"])
writer.add_layer_norm_eps(config["layer_norm_epsilon"])
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("gpt-2")
writer.add_token_list(tokens)
writer.add_token_types(
    [gguf.TokenType.CONTROL if i == end else gguf.TokenType.NORMAL for i in range(len(tokens))]
)
writer.add_token_merges((folder / "merges.txt").read_text("utf-8").splitlines()[1:])
writer.add_bos_token_id(end)
writer.add_eos_token_id(end)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
for name, values in load_file(folder / "model.safetensors").items():
    if name.endswith((".attn.bias", ".attn.masked_bias")):
        continue  # The causal mask.
    if re.search(r"c_(attn|proj|fc)\.weight", name):
        values = np.ascontiguousarray(values.T)
    writer.add_tensor(names.get_name(name, (".weight", ".bias")), values)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
