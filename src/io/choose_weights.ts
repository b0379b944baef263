// Picks the file that holds a model's weights out of its folder or repository.

import { splitPaths } from "./gguf/split_names.ts";

/** Where the transformers library puts them. */
export const USUAL_WEIGHTS: readonly string[] = [
  "model.safetensors.index.json",
  "model.safetensors",
];

/** The usual file, or else the only index, or else the only model. Throws if that is ambiguous. */
export function chooseWeights(action: string, files: readonly string[]): string {
  const usual = USUAL_WEIGHTS.find((file) => files.includes(file));
  if (usual) return usual;
  // macOS leaves "._name" beside each file that it copies to a foreign disk.
  const visible = files.filter((file) => !file.startsWith(".")).sort();
  const indexes = visible.filter((file) => /\.safetensors\.index\.json$/i.test(file));
  const found = indexes.length > 0
    ? indexes
    : visible.filter((file) =>
      /\.(safetensors|gguf)$/i.test(file) && (splitPaths(file)?.[0] ?? file) === file
    );
  if (found.length === 0) {
    const pickle = visible.find((file) => /^pytorch_model.*\.bin$|\.pth$/.test(file));
    const remedy = `, only PyTorch's ${pickle}. transformers' save_pretrained writes safetensors`;
    throw new Deno.errors.NotFound(
      `Cannot ${action}: it has no safetensors or GGUF model${pickle ? remedy : ""}`,
    );
  }
  if (found.length > 1) {
    throw new RangeError(
      `Cannot ${action}: it has several models. Name one of ${found.join(", ")}`,
    );
  }
  if (/-\d{5}-of-(?!00001)\d{5}\.safetensors$/i.test(found[0])) {
    throw new Deno.errors.NotFound(
      `Cannot ${action}: it has one shard, without the index and the rest`,
    );
  }
  return found[0];
}
