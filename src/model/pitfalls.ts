// What may disappoint whoever gave a whole model one format, or a plan of their own.

import { describeFormat } from "../tensors/describe.ts";
import { ARCHITECTURE_KEY } from "./hyperparameter_keys.ts";
import type { TensorReport } from "./quantize_model.ts";

const OUTPUT_LAYER = /^output\.weight$|\blm_head\.weight$/;
const EMBEDDING = /\b(token_embd|embed_tokens|wte)\.weight$/;

/** Errors in the output layer go straight into the logits. No mix gives it fewer than 6.5 bits. */
const FEW_BITS = 5;

/** Warnings about a file that `quantizeModel` wrote. `metadata` is that of a GGUF output. */
export function pitfallsOf(
  tensors: readonly TensorReport[],
  metadata?: Readonly<Record<string, unknown>>,
): string[] {
  const warnings = [];
  const isModel = tensors.some(({ name }) => name.endsWith(".weight"));
  if (metadata && isModel && !metadata[ARCHITECTURE_KEY]) {
    warnings.push(
      "llama.cpp will not run this file, which has no architecture or tokenizer. " +
        "For one that runs, use --mix, as in --mix q4_k_m",
    );
  }
  const [output] = [OUTPUT_LAYER, EMBEDDING]
    .flatMap((pattern) => tensors.filter(({ name }) => pattern.test(name)));
  if (output && output.type !== output.sourceType && bitsOf(output.type) < FEW_BITS) {
    warnings.push(
      `The output layer, ${output.name}, is in ${output.type}, and so few bits there cost much ` +
        "accuracy. --mix gives it more, and so can --plan",
    );
  }
  return warnings;
}

/** A codebook's bits are not in its name. */
function bitsOf(type: string): number {
  return type === "codebook" ? Infinity : describeFormat(type).bitsPerWeight;
}
