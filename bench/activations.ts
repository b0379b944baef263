// Activations of several kinds. Real ones have outliers, which can change a kernel's speed.

import { download } from "../mod.ts";
import { normalValues } from "../src/metrics/timing/speed.ts";
import { modelLogits, openModel } from "../src/model/mod.ts";
import type { Bench } from "./bench.ts";

const TEXT = "The river rose in the night, and by morning the only road to the village was gone.";

/** Student's t with 3 degrees of freedom. */
function heavyTailed(count: number): Float32Array {
  const normal = normalValues(4 * count, 1);
  return new Float32Array(count).map((_, i) =>
    Math.sqrt(3) * normal[4 * i] / Math.hypot(...normal.subarray(4 * i + 1, 4 * i + 4))
  );
}

/** What two matrices in the middle of a model are given for the last tokens of a sentence. */
async function fromModel(bench: Bench, count: number): Promise<Record<string, Float32Array>> {
  const model = await openModel(bench.model);
  const layer = model.hyperparameters.layers >> 1;
  const found: Record<string, Float32Array> = {};
  await modelLogits(model, (await model.tokenizer()).encode(TEXT), {
    device: bench.schedule.device,
    async onInput(matrix, input) {
      const name = ["ffn_up", "ffn_down"].find((each) => matrix === `blk.${layer}.${each}.weight`);
      if (!name) return;
      const last = (await download(input)).data.slice(-count);
      found[`a model's ${name}`] = new Float32Array(count).map((_, i) => last[i % last.length]);
    },
  });
  return found;
}

/** `count` values of each kind, by its name. */
export async function activationKinds(
  bench: Bench,
  count: number,
): Promise<Record<string, Float32Array>> {
  const gaussian = normalValues(count, 1).reverse();
  const real = await fromModel(bench, count).catch((error) => {
    console.warn(`A model's activations are left out: ${error.message}`);
  });
  return {
    "Gaussian": gaussian,
    "heavy-tailed": heavyTailed(count),
    "squared ReLU": gaussian.map((value) => Math.max(value, 0) ** 2),
    ...real,
  };
}
