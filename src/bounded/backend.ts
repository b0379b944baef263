// What compression asks of a back end. cpu/ has the definition, and gpu/ the kernels.

import type { Advance } from "../base/progress.ts";
import type { FloatArray } from "../tensors/types.ts";
import type { Batch } from "./batches.ts";
import type { Range } from "./bound.ts";
import type { Coder, Survey } from "./coder.ts";
import type { Grid } from "./grid.ts";
import type { BoundedInput } from "./input.ts";
import type { StreamWriter } from "./stream.ts";

/** Reports that so much more of a pass is done, as a fraction of the pass. */
export type PassMeter = (fraction: number) => ReturnType<Advance>;

/** The values of a field, and the passes that can be made over them. */
export interface FieldValues {
  /** The values on the host, downloaded if need be. */
  onHost(): Promise<FloatArray>;
  /** The values of another field, on the same back end. */
  open(input: BoundedInput): Promise<FieldValues>;
  /** The extremes of the finite values other than `fillValue`. */
  range(fillValue?: number): Promise<Range>;
  /** The values at `positions`, and zeros where those lie past the end. */
  pick(positions: Uint32Array): Promise<FloatArray>;
  /** Shows the indexes of every chunk to `survey`. */
  survey(grid: Grid, survey: Survey, advance: PassMeter): Promise<void>;
  /** Gives the packets of every chunk to `writer`. */
  encode(grid: Grid, coder: Coder, writer: StreamWriter, advance: PassMeter): Promise<void>;
}

/** Decodes the chunks of one stream. */
export interface StreamDecoder {
  /** The most chunks in a batch. */
  readonly mostChunks: number;
  /** How many batches may be under way at once. */
  readonly overlap: number;
  /** Starts filling `values` from the chunks of `batch`. */
  decode(batch: Batch, values: Uint8Array): Promise<void>;
  /** Waits for all the values, and throws if a packet was damaged. */
  settle(): Promise<void>;
}
