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

/**
 * The tensors that one format for a whole file applies to. In a model they are the matrices named
 * `…weight`, which leaves out masks and tables; in any other file, all matrices, or a lone tensor.
 */
export function weightMatrices<Info extends TensorInfo>(
  kind: FileKind,
  tensors: readonly Info[],
): Info[] {
  if (tensors.length === 1 && kind !== "gguf") return [...tensors];
  const matrices = tensors.filter(({ shape, type }) =>
    shape.length >= 2 && countOf(shape.slice(0, -1)) > 1 && !/^([iu]\d+|bool|text)$/.test(type)
  );
  if (!tensors.some(({ name }) => name.endsWith(".weight"))) return matrices;
  return matrices.filter(({ name }) =>
    name.endsWith("weight") && !(kind === "gguf" && FLOAT_IN_LLAMA_CPP.test(name))
  );
}
