// Decodes a stream that has a lattice. A back end decodes the indexes, and the host adds the rest.

import { bytesOf } from "../../base/arrays.ts";
import type { StreamDecoder } from "../backend.ts";
import { type Batch, chunksOf } from "../batches.ts";
import type { Threads } from "../cpu/threads.ts";
import { checksum, packetOf, type Stream, verifyPacket } from "../stream.ts";
import { INDEX_GRID, LatticePasses } from "./passes.ts";

/** The part of a stream that its coder wrote. With a lattice, that is the field of its indexes. */
export function codedPartOf(stream: Stream): Stream {
  const { lattice, ...header } = stream.header;
  return lattice ? { ...stream, header: { ...header, grid: INDEX_GRID } } : stream;
}

/** The decoder of a whole stream, given that of its {@link codedPartOf | coded part}. */
export function withRemainders(
  stream: Stream,
  coded: StreamDecoder,
  threads: Threads,
): StreamDecoder {
  const { lattice, grid, coder: { chunking } } = stream.header;
  if (!lattice) return coded;
  const passes = new LatticePasses({ lattice }, grid);

  async function decode(batch: Batch, values: Uint8Array): Promise<void> {
    const indexes = new Float32Array(batch.length);
    await coded.decode(batch, bytesOf(indexes));
    await coded.settle();
    await Promise.all(
      chunksOf(chunking, batch).map(async ({ chunk, start, length }) => {
        // The call may be made later, and must see the words that the checksum saw.
        const packet = packetOf(stream, chunking.chunks + chunk).slice();
        verifyPacket(stream, chunking.chunks + chunk, checksum(packet));
        const own = values.subarray(start * grid.type.bytes, (start + length) * grid.type.bytes);
        await passes.decode(indexes.subarray(start, start + length), packet, own, threads);
      }),
    );
  }

  return {
    mostChunks: coded.mostChunks,
    overlap: coded.overlap,
    decode,
    settle: coded.settle.bind(coded),
  };
}
