// Judges quantized copies of a model by llama-perplexity's KL divergence from the f16 model, on
// 15 chunks of 512 tokens. It needs npm and llama.cpp's programs on the PATH.
//
// Usage: deno run -A scripts/models/judge.ts MODEL FOLDER [FLAGS] [FILE.gguf…]
//   --llama MIX,…     judge what llama-quantize makes of these mixes
//   --fewbits MIX,…   judge what fewbits makes of them
//   --imatrix FILE    give both this imatrix
//   --threads N       for llama.cpp
// FOLDER keeps the text, the f16 model and its logits for later runs.

import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { exists } from "../../src/io/input.ts";
import { convertModel } from "../../src/model/mod.ts";
import { heldOutText } from "./held_out_text.ts";
import { run } from "./programs.ts";

const { values: flags, positionals: [model, folder, ...files] } = parseArgs({
  allowPositionals: true,
  options: {
    llama: { type: "string" },
    fewbits: { type: "string" },
    imatrix: { type: "string" },
    threads: { type: "string", default: String(navigator.hardwareConcurrency) },
  },
});

/** The path of a file in FOLDER, which `make` writes unless an earlier run did. */
async function kept(name: string, make: (path: string) => Promise<unknown>): Promise<string> {
  const [path, partial] = [join(folder, name), join(folder, `partial-${name}`)];
  if (await exists(path)) return path;
  await make(partial);
  await Deno.rename(partial, path);
  return path;
}

async function perplexity(path: string, logits: string, ...args: string[]): Promise<string> {
  const settings = ["-c", "512", "-b", "512", "--chunks", "15", "-t", flags.threads];
  const paths = ["-m", path, "--kl-divergence-base", logits];
  return (await run("llama-perplexity", ...paths, ...settings, ...args)).log;
}

await Deno.mkdir(folder, { recursive: true });
const text = await kept("text.txt", async (path) => Deno.writeTextFile(path, await heldOutText()));
const f16 = await kept("f16.gguf", (path) => convertModel(model, path, { mix: "f16" }));
const logits = await kept("logits.bin", (path) => perplexity(f16, path, "-f", text, "--no-escape"));

async function judge(label: string, path: string): Promise<void> {
  const log = await perplexity(path, logits, "--kl-divergence");
  const figures = ["Mean +KLD", "Mean PPL\\(Q\\)", "Same top p"].map((name) =>
    new RegExp(`${name} *: *(\\S+) *± *([\\d.]+)`).exec(log)!.slice(1).join(" ± ")
  );
  console.log(`| ${[label, (await Deno.stat(path)).size, ...figures].join(" | ")} |`);
}

console.log("| file | bytes | KL divergence | perplexity | same top token, % |");
const { imatrix } = flags;
const quantized = join(folder, `${crypto.randomUUID()}.gguf`);
for (const mix of flags.llama?.split(",") ?? []) {
  const weighting = imatrix ? ["--imatrix", imatrix] : [];
  await run("llama-quantize", ...weighting, f16, quantized, mix, flags.threads);
  await judge(`llama-quantize ${mix}`, quantized).finally(() => Deno.remove(quantized));
}
for (const mix of flags.fewbits?.split(",") ?? []) {
  await convertModel(f16, quantized, { mix, imatrix });
  await judge(`fewbits ${mix}`, quantized).finally(() => Deno.remove(quantized));
}
for (const file of files) await judge(basename(file), file);
