// The residual streams of a whole text, which go through a model a sublayer at a time.

import type { Advance } from "../../base/progress.ts";
import { download } from "../../tensors/download.ts";
import { takeRows } from "../operations/slices.ts";
import type { Values } from "../operations/step.ts";
import type { Network } from "./network.ts";
import type { Sequences } from "./text.ts";

/** So many batches share one reading of the weights. It bounds the memory that a long text takes. */
export const BATCHES_AT_ONCE = 8;

/** One stream for each batch of sequences. */
export class Streams implements Disposable {
  readonly batches: Values[] = [];

  /** Starts a stream for each of `batches`. */
  async embed(network: Network, batches: readonly Sequences[]): Promise<void> {
    for (const tokens of batches) this.batches.push(await network.embed(tokens));
  }

  /** Replaces each stream with what `step` makes of it. */
  async update(step: (stream: Values, index: number) => Promise<Values>): Promise<void> {
    for (const [index, stream] of this.batches.entries()) {
      this.batches[index] = await step(stream, index);
      stream.dispose();
    }
  }

  /** Embeds `batches` and runs each sublayer as one unit of progress, holding its weights alone. */
  async run(
    network: Network,
    batches: readonly Sequences[],
    advance?: Advance,
  ): Promise<void> {
    await this.embed(network, batches);
    for (const sublayer of network.sublayers) {
      network.weights.clear();
      await this.update((stream) => network.advance(sublayer, stream));
      await this.settle();
      await advance?.(1);
    }
  }

  /** Waits for the GPU, so that neither progress nor uploads run far ahead of it. */
  async settle(): Promise<void> {
    using row = await takeRows(this.batches.at(-1)!, 0, 1);
    await download(row);
  }

  [Symbol.dispose](): void {
    for (const stream of this.batches.splice(0)) stream.dispose();
  }
}
