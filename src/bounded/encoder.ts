// Makes streams of one field, with whichever grids and coders its mode wants to try.

import type { FieldValues, PassMeter } from "./backend.ts";
import type { Coder } from "./coder.ts";
import { FastCoder } from "./fast/coder.ts";
import type { Grid } from "./grid.ts";
import type { CompressMode } from "./header.ts";
import type { BoundedInput } from "./input.ts";
import { fitSmallCoder } from "./small/fit_coder.ts";
import type { SmoothFit } from "./smooth/fit_coder.ts";
import { hasPlainPacket, StreamWriter } from "./stream.ts";

/** The bytes of a stream. */
export type StreamBytes = Uint8Array<ArrayBuffer>;

/** The fewest values that can repay the settings of any coder but the fast one. */
export const FEWEST_TO_MODEL = 64;

/** One field on its way to a stream. */
export class Encoder {
  constructor(
    readonly input: BoundedInput,
    readonly mode: CompressMode,
    readonly values: FieldValues,
    /** The grid that keeps the bound by itself. */
    readonly grid: Grid,
    readonly advance: PassMeter,
  ) {}

  /** The stream of the bit-packing coder. It takes one pass. */
  async fast(): Promise<StreamBytes> {
    return (await this.write(this.grid, new FastCoder(this.input.count))).finish();
  }

  /** The stream of the modelled coder, where that repays its model. It takes two passes. */
  async small(): Promise<StreamBytes> {
    const { input: { shape, count, type }, values, grid, advance } = this;
    if (count < FEWEST_TO_MODEL) return await this.fast();
    const coder = await fitSmallCoder(shape, values, grid, advance);
    const bytes = (await this.write(grid, coder)).finish();
    // On noise a coder's tables are wasted, and a small field would grow by more than is promised.
    return bytes.byteLength > 1.005 * count * type.bytes + 64 ? await this.fast() : bytes;
  }

  /** The stream of the wavelet coder, unless it cannot code some chunk. It takes one pass. */
  async smooth({ grid, coder }: SmoothFit): Promise<StreamBytes | undefined> {
    const writer = await this.write(grid, coder);
    return hasPlainPacket(coder.chunking, grid.type, writer.lengths) ? undefined : writer.finish();
  }

  /** All the packets that `coder` makes on `grid`. */
  async write(grid: Grid, coder: Coder): Promise<StreamWriter> {
    const { input: { shape, asked }, mode } = this;
    const writer = new StreamWriter({ shape, mode, asked, grid: grid.spec, coder });
    await this.values.encode(grid, coder, writer, this.advance);
    return writer;
  }
}
