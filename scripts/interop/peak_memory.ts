// Quantizes a 4 GB float GGUF, and holds the command's peak memory against 1 GB plus three times
// the largest tensor.
//
// Usage: deno run -A scripts/interop/peak_memory.ts VOCABULARY [FLAGS OF "fewbits quantize"]
// The vocabulary sets the largest tensor: Llama 2 has 32000 tokens, and Llama 3 has 128256.
// Needs GNU time, and 6 GB of room in the temporary folder.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Tensor } from "../../mod.ts";
import { saveTensors } from "../../src/io/mod.ts";

const [WIDTH, HIDDEN, VOCABULARY] = [4096, 11_008, Number(Deno.args[0])];
const FILE_VALUES = 2e9;
const LAYERS = Math.ceil((FILE_VALUES / WIDTH - 2 * VOCABULARY) / (4 * WIDTH + 3 * HIDDEN));

/** The shapes of Llama 2 7B's matrices, with fewer layers. All are views of the same noise. */
function model(largest: Float16Array): Record<string, Tensor> {
  const matrix = (rows: number, cols: number) => ({
    data: largest.subarray(0, rows * cols),
    shape: [rows, cols],
  });
  const tensors: Record<string, Tensor> = { "token_embd.weight": matrix(VOCABULARY, WIDTH) };
  for (let layer = 0; layer < LAYERS; layer++) {
    for (const name of ["q", "k", "v", "output"]) {
      tensors[`blk.${layer}.attn_${name}.weight`] = matrix(WIDTH, WIDTH);
    }
    for (const name of ["gate", "up"]) {
      tensors[`blk.${layer}.ffn_${name}.weight`] = matrix(HIDDEN, WIDTH);
    }
    tensors[`blk.${layer}.ffn_down.weight`] = matrix(WIDTH, HIDDEN);
  }
  return { ...tensors, "output.weight": matrix(VOCABULARY, WIDTH) };
}

const folder = await Deno.makeTempDir();
try {
  const [input, output, peakFile] = ["float.gguf", "quantized.gguf", "peak"].map((name) =>
    join(folder, name)
  );
  const largest = new Float16Array(VOCABULARY * WIDTH).map(() => Math.random() - 0.5);
  await saveTensors(input, model(largest));

  const cli = fileURLToPath(import.meta.resolve("../../src/cli/mod.ts"));
  const job = [
    Deno.execPath(),
    "run",
    "-A",
    cli,
    "quantize",
    input,
    output,
    "--format",
    "q4_0",
    ...Deno.args.slice(1),
  ];
  const { success } = await new Deno.Command("time", { args: ["-f", "%M", "-o", peakFile, ...job] })
    .spawn().status;

  const peak = 1024 * Number(await Deno.readTextFile(peakFile));
  const limit = 1e9 + 3 * largest.byteLength;
  const [file, used, allowed] = [(await Deno.stat(input)).size, peak, limit].map((bytes) =>
    (bytes / 1e9).toFixed(2)
  );
  console.log(
    `A file of ${file} GB took ${used} GB of memory at its peak, of ${allowed} GB allowed`,
  );
  Deno.exitCode = success && peak < limit ? 0 : 1;
} finally {
  await Deno.remove(folder, { recursive: true });
}
