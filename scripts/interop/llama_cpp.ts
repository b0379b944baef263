// Runs a model in llama.cpp after fewbits has quantized it, and after llama-quantize has.
//
// Usage: deno run -A scripts/interop/llama_cpp.ts FLOAT.gguf TEXT [FORMAT OF THE TOKEN EMBEDDING]
// Needs llama-quantize and llama-perplexity on the PATH.

import { join } from "node:path";
import { quantizeModel, type TensorInfo } from "../../src/io/mod.ts";
import { run } from "../models/programs.ts";

const [model, text, embedding] = Deno.args;
const folder = await Deno.makeTempDir();
const [logits, quantized] = [join(folder, "logits.bin"), join(folder, "quantized.gguf")];

async function evaluate(path: string, ...args: string[]): Promise<string> {
  const settings = ["-c", "512", "-b", "512", "-t", "1", "--kl-divergence-base", logits];
  return (await run("llama-perplexity", "-m", path, ...settings, ...args)).log;
}

async function report(format: string, quantizer: string): Promise<void> {
  const log = await evaluate(quantized, "--kl-divergence");
  const figure = (label: string) =>
    new RegExp(`${label} *: *([\\d.]+) *± *([\\d.]+)`).exec(log)!.slice(1).join(" ± ");
  const { size } = await Deno.stat(quantized);
  const figures = ["Mean PPL\\(Q\\)", "Mean +KLD", "Same top p"].map(figure);
  console.log(`| ${[format, quantizer, size, ...figures].join(" | ")} |`);
}

try {
  const log = await evaluate(model, "-f", text);
  console.log(/over \d+ chunks/.exec(log)![0], /Final estimate.*/.exec(log)![0]);
  console.log("| format | quantizer | bytes | perplexity | KL divergence | same top token, % |");
  for (const format of ["q4_0", "q4_k", "q3_k"]) {
    const flags = embedding ? ["--token-embedding-type", embedding] : [];
    const plan = ({ name, shape }: TensorInfo) =>
      shape.length < 2 ? undefined : name === "token_embd.weight" ? embedding ?? format : format;
    await run("llama-quantize", "--pure", ...flags, model, quantized, format, "1");
    await report(format, "llama-quantize --pure");
    for (const effort of [undefined, "best"] as const) {
      await quantizeModel(model, quantized, plan, { effort, overwrite: true });
      await report(format, `fewbits, ${effort ?? "default"}`);
    }
  }
} finally {
  await Deno.remove(folder, { recursive: true });
}
