// Makes a tiny random model of each architecture, and saves fewbits' logits for check_logits.py.
// Usage: tiny_logits.ts FOLDER TOKEN...

import { defaultDevice } from "@fewbits/fewbits";
import { saveTensors } from "@fewbits/fewbits/io";
import { modelLogits, openModel } from "@fewbits/fewbits/model";
import {
  type TinyModelName,
  tinyModelNames,
  type TinyModelOptions,
  writeTinyModel,
} from "../../tests/model/tiny_model.ts";

const CASES: [label: string, TinyModelName, TinyModelOptions["config"]?][] = [
  ...tinyModelNames.map((name): [string, TinyModelName] => [name, name]),
  ["sliding window", "mistral", { sliding_window: 7 }],
  ["biases", "llama", { attention_bias: true, mlp_bias: true }],
  ["linear RoPE", "llama", { rope_scaling: { rope_type: "linear", factor: 4 } }],
];

const [root, ...tokens] = Deno.args;
for (const [label, name, config] of CASES) {
  const folder = await writeTinyModel(`${root}/${label}`, name, { config });
  const model = await openModel(folder);
  for (
    const [side, device] of Object.entries({ cpu: "cpu" as const, gpu: await defaultDevice() })
  ) {
    const logits = await modelLogits(model, tokens.map(Number), { device });
    await saveTensors(`${folder}/${side}.npy`, logits);
  }
}
