// Tells a model's weight matrices from the tensors that stay as they are.

import { countOf } from "../tensors/shape.ts";
import type { FileKind, TensorInfo } from "../io/types.ts";

/** Matrices that llama.cpp adds, convolves or routes with, and so needs as floats. */
const FLOAT_IN_LLAMA_CPP = new RegExp(
  [
    /_norm\.weight|ffn_gate_inp\.weight|attn_rel_b\.weight/,
    /^token_types\.|position_embd|\.rel_pos|\.patch_(embd|merger)|sam\.(pos_embd|neck\.|net_)/,
    /ssm_conv1d|shortconv\.conv\.weight/,
    /time_mix_(first|[wva][012]|g[12]|decay_w[12]|lerp_fused)\.weight/,
    /altup|laurel|per_layer_model_proj|a\.rvq\.codebook|mm\.a\.code_embd/,
  ].map(({ source }) => source).join("|"),
);

/** All the experts of a layer in one tensor, which is named for no `weight`. */
const FUSED_EXPERTS = /\bexperts\.[^.]+$/;

/**
 * The tensors that one format for a whole file applies to. In a model they are its weights but the
 * routers, which leaves out masks and tables; in any other file, all matrices, or a lone tensor.
 */
export function weightMatrices<Info extends TensorInfo>(
  kind: FileKind,
  tensors: readonly Info[],
): Info[] {
  if (tensors.length === 1 && kind !== "gguf") return [...tensors];
  const matrices = tensors.filter((tensor) =>
    isFloatMatrix(tensor) && countOf(tensor.shape.slice(0, -1)) > 1
  );
  if (!tensors.some(({ name }) => name.endsWith(".weight"))) return matrices;
  const routers = routersOf(tensors);
  return matrices.filter(isWeight).filter(({ name }) =>
    !routers.has(name) && !(kind === "gguf" && FLOAT_IN_LLAMA_CPP.test(name))
  );
}

/** Whether a model's tensor has two axes or more, and is named as a weight or as fused experts. */
export function isWeight(tensor: TensorInfo): boolean {
  const { name, shape } = tensor;
  return isFloatMatrix(tensor) &&
    (name.endsWith("weight") || shape.length === 3 && FUSED_EXPERTS.test(name));
}

/** The names of the matrices that choose among experts, in a checkpoint of transformers. */
export function routersOf(tensors: readonly TensorInfo[]): Set<string> {
  const names = tensors.map(({ name }) => name);
  const gates = new Set(
    names.flatMap((name) =>
      name.includes(".experts.") ? name.replace(/\.experts\..*/s, ".gate.weight") : []
    ),
  );
  return new Set(
    names.filter((name) => gates.has(name) || /\.router(\.layer)?\.weight$/.test(name)),
  );
}

function isFloatMatrix({ shape, type }: TensorInfo): boolean {
  return shape.length >= 2 && !/^([iuc]\d+|bool|text)$/.test(type);
}
