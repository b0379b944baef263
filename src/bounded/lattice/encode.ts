// Writes the stream of a field on a lattice: the packets of its indexes, then those of its remainders.

import { overlapping } from "../../base/overlap.ts";
import { operandOf } from "../../tensors/operand.ts";
import { allChunks, type Batch, stack, stackedBatches } from "../batches.ts";
import { Threads } from "../cpu/threads.ts";
import type { Encoder, StreamBytes } from "../encoder.ts";
import { Grid } from "../grid.ts";
import { fitSmallCoder } from "../small/fit_coder.ts";
import { StreamWriter } from "../stream.ts";
import { INDEX_GRID, type LatticeFit, LatticePasses } from "./passes.ts";

/** The stream, unless the remainders of some chunk outgrow their packet. It takes two passes. */
export async function latticeStream(
  encoder: Encoder,
  fit: LatticeFit,
): Promise<StreamBytes | undefined> {
  const { input, input: { shape, asked, count }, mode, advance } = encoder;
  const { type, bound, floor, fillValue, range } = encoder.grid.spec;
  // Without its floor, a pointwise bound would be taken for an absolute one.
  const grid = {
    type,
    bound: floor === undefined ? bound : 0,
    fillValue,
    range: fit.lossy ? range : undefined,
  };
  const passes = new LatticePasses(fit, grid);
  const values = await encoder.values.onHost();
  const data = passes.indexesOf(values);

  const operand = operandOf("compress", { data, shape: [...shape] });
  const indexes = await encoder.values.open({ ...input, operand, type: INDEX_GRID.type });
  const indexGrid = new Grid(INDEX_GRID);
  const coder = await fitSmallCoder(shape, indexes, indexGrid, advance);
  const writer = new StreamWriter({ shape, mode, asked, grid, coder, lattice: fit.lattice });
  await indexes.encode(indexGrid, coder, writer, advance);

  using threads = new Threads(count);
  const { chunking } = coder;
  const encode = (batch: Batch): Promise<Uint32Array | undefined> =>
    passes.encode(stack(chunking, batch, data), stack(chunking, batch, values), threads);
  let packet = chunking.chunks;
  for await (
    const words of overlapping(
      stackedBatches(chunking, allChunks(chunking), 1),
      threads.overlap,
      encode,
    )
  ) {
    if (!words) return undefined;
    writer.append(packet++, [words]);
    await advance(0);
  }
  return writer.finish();
}
