// Checks fewbits' mixes against llama-quantize: every mix on made-up models that reach each of its
// rules, then one on a real model. It needs llama.cpp's programs on the PATH.

import assert from "node:assert/strict";
import { join } from "node:path";
import { openTensors } from "../../src/io/mod.ts";
import { mixNamed } from "../../src/model/mixes/mixes.ts";
import { planMix } from "../../src/model/mixes/plan_mix.ts";
import { convertModel, mixNames } from "../../src/model/mod.ts";
import { openStoredModel } from "../../src/model/open_model.ts";
import { plannedTensors } from "../../src/model/write_model.ts";
import type { TensorInfo } from "../../src/io/types.ts";
import {
  ATTENTION,
  type MadeUpModel,
  meanSquaresOf,
  writeImatrix,
  writeMadeUpGguf,
} from "../../tests/model/made_up.ts";
import { run } from "./programs.ts";

const REAL_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct";

const EXPERTS = [...ATTENTION, "ffn_gate_inp", "ffn_gate_exps", "ffn_up_exps", "ffn_down_exps"];
const FUSED = ["attn_qkv", "attn_output", "ffn_up", "ffn_down"];
const LEFT_ALONE = ["ssm_conv1d", "time_mix_w1", "attn_rel_b", "laurel_l", "attn_q_norm"];

const MADE_UP: Record<string, MadeUpModel & { imatrix?: boolean }> = {
  "a dense model": { layers: 19 },
  "grouped heads, tied, with an imatrix": { layers: 17, kvHeads: 2, tied: true, imatrix: true },
  "rows of 96": { layers: 16, width: 96, kvHeads: 2 },
  "a dense model, with an imatrix": { layers: 9, imatrix: true },
  "70B": { layers: 80, kvHeads: 1, modules: ["attn_v"] },
  "65B": { layers: 80, modules: ["attn_v"] },
  "Qwen's 72B": { architecture: "qwen2", layers: 80, modules: ["attn_v"] },
  "eight experts, with an imatrix": { layers: 9, experts: 8, modules: EXPERTS, imatrix: true },
  "shared experts": {
    architecture: "qwen2moe",
    layers: 9,
    experts: 4,
    modules: [...EXPERTS, "ffn_down_shexp", "ffn_gate_inp_shexp"],
  },
  "Falcon": { architecture: "falcon", layers: 32, kvHeads: 1, modules: FUSED },
  "other tensors": {
    architecture: "gpt2",
    layers: 9,
    modules: [...FUSED, "attn_kv_b", ...LEFT_ALONE],
  },
};

/** This release of llama-quantize has no q2_0, and no fallback for q1_0. */
function isBeyondPeer(mix: string, { width = 256 }: MadeUpModel): boolean {
  return mix === "q2_0" || mix === "q1_0" && width % 128 !== 0;
}

/** The type of each tensor, by its name. */
function typesOf(tensors: readonly TensorInfo[]): Record<string, string> {
  return Object.fromEntries(tensors.map(({ name, type }) => [name, type]));
}

/** The same from a dry run, which spares llama-quantize the seconds that it takes to start a lattice. */
async function typesChosenBy(...args: string[]): Promise<Record<string, string>> {
  const { log } = await run("llama-quantize", "--dry-run", ...args);
  const lines = log.matchAll(/^\[[\d/ ]+\] (\S+) .* type = +(\w+),.*?(?:\((\w+)\))?$/gm);
  return Object.fromEntries(lines.map(([, name, old, type = old]) => [name, type.toLowerCase()]));
}

const folder = await Deno.makeTempDir();
const [float, imatrixPath, ours, theirs] = ["float", "imatrix", "ours", "theirs"]
  .map((name) => join(folder, `${name}.gguf`));
addEventListener("unload", () => Deno.removeSync(folder, { recursive: true }));

const theirMixes = mixNames.filter((name) => !mixNamed(name).keeps);

for (const [title, { imatrix = false, ...madeUp }] of Object.entries(MADE_UP)) {
  Deno.test(`every mix has llama-quantize's types for ${title}`, async (test) => {
    await writeImatrix(imatrixPath, meanSquaresOf(await writeMadeUpGguf(float, madeUp)));
    const model = await openStoredModel(float);
    for (const name of theirMixes.filter((name) => !isBeyondPeer(name, madeUp))) {
      await test.step(name, async () => {
        const weighting = imatrix ? ["--imatrix", imatrixPath] : [];
        const expected = await typesChosenBy(...weighting, float, name);
        // Where llama-quantize falls back to q4_0, fewbits takes iq4_nl.
        for (const [tensor, type] of Object.entries(expected)) {
          if (type === "q4_0" && name !== "q4_0") expected[tensor] = "iq4_nl";
        }
        const plan = planMix(model, mixNamed(name), { hasImportance: imatrix });
        assert.deepEqual(typesOf(plannedTensors(model, plan)), expected);
      });
    }
  });
}

Deno.test("every mix has llama-quantize's file type", async () => {
  const help = await new Deno.Command("llama-quantize", { args: ["--help"] }).output();
  for (const name of theirMixes.filter((name) => !isBeyondPeer(name, {}))) {
    const line = new RegExp(`^ *${mixNamed(name).fileType} +or +${name} `, "im");
    assert.match(new TextDecoder().decode(help.stdout), line);
  }
});

Deno.test("a real model has llama-quantize's types and size, and answers a question", async () => {
  const options = { device: "cpu", overwrite: true } as const;
  await convertModel(REAL_MODEL, float, { ...options, mix: "bf16" });
  await run("llama-quantize", float, theirs, "q4_k_m");
  const { tensors, bytes } = await convertModel(REAL_MODEL, ours, { ...options, mix: "q4_k_m" });
  assert.deepEqual(typesOf(tensors), typesOf((await openTensors(theirs)).tensors));
  assert.equal(bytes, (await Deno.stat(theirs)).size);

  const question = ["-p", "What is the capital of France?", "--single-turn", "--jinja"];
  const settings = ["--temp", "0", "-n", "16", "-c", "256", "-t", "1"];
  const { out } = await run("llama-completion", "-m", ours, ...question, ...settings);
  assert.match(out, /assistant.*Paris/s);
});
