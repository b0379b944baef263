// Loads the real weight matrix that ships with the examples. data/README.md credits it.

import { fileURLToPath } from "node:url";
import { readNpy } from "../src/io/numpy/npy.ts";
import type { Tensor } from "../src/tensors/types.ts";

/** A trained 384×1,536 MLP matrix of all-MiniLM-L6-v2, widened from f16. */
export async function loadWeights(): Promise<Tensor<Float32Array>> {
  const path = fileURLToPath(new URL("data/minilm_mlp.npy", import.meta.url));
  const { data, shape } = await readNpy(path);
  return { data: new Float32Array(data), shape };
}
