// A model as the chain of sublayers that its architecture describes.

import { EMBEDDING, OUTPUT } from "../architecture.ts";
import type { Model } from "../types.ts";

/**
 * Attention, or the feed-forward network. Either normalizes the residual stream, multiplies it by
 * its `inputs`, mixes those products into hidden values, and adds their product with `output` to
 * the stream. Each name is that of a weight, whose bias applies if there is one.
 */
export interface Sublayer {
  readonly kind: "attention" | "feedForward";
  readonly layer: number;
  readonly norm: string;
  readonly inputs: readonly string[];
  readonly output: string;
}

/** The norm between the last sublayer and the output layer. */
export const OUTPUT_NORM = "output_norm.weight";

/** All the sublayers, in the order in which they run. */
export function sublayersOf({ architecture, hyperparameters }: Model): Sublayer[] {
  const attention = architecture.fusedQkv ? ["attn_qkv"] : ["attn_q", "attn_k", "attn_v"];
  const feedForward = architecture.gated ? ["ffn_gate", "ffn_up"] : ["ffn_up"];
  return Array.from({ length: hyperparameters.layers }, (_, layer): Sublayer[] => {
    const named = (name: string): string => `blk.${layer}.${name}.weight`;
    return [{
      kind: "attention",
      layer,
      norm: named("attn_norm"),
      inputs: attention.map(named),
      output: named("attn_output"),
    }, {
      kind: "feedForward",
      layer,
      norm: named("ffn_norm"),
      inputs: feedForward.map(named),
      output: named("ffn_down"),
    }];
  }).flat();
}

/** The matrix that gives the logits, which is the embedding if the two are tied. */
export function outputLayerOf({ tensors }: Model): string {
  return tensors.has(OUTPUT) ? OUTPUT : EMBEDDING;
}
