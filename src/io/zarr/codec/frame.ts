// The stored form of a chunk: a header and three streams. docs/zarr.md specifies it.

import { withCode } from "../../../base/errors.ts";
import { checksum } from "../../../bounded/stream.ts";

/** The parts of a stored chunk. A stream that would hold no values has no bytes. */
export interface Frame {
  /** The bytes of the value that fills the chunk beyond the field. */
  padding: Uint8Array;
  /** The range that the field's finite values are clamped to. */
  least: number;
  greatest: number;
  /** What the field's −∞ stands for. */
  mask: number;
  /** The values, the steps from one patch to the next, and the patches' values. */
  streams: readonly [field: Uint8Array, steps: Uint8Array, patches: Uint8Array];
}

const MAGIC = [0x46, 0x57, 0x5a]; // "FWZ"
const VERSION = 1;

/** Where each entry of the header starts, in bytes. */
const AT = { checksum: 4, padding: 8, least: 16, greatest: 24, mask: 32, lengths: 40, end: 52 };

/** The bytes of a chunk of `shape`. */
export function writeFrame(frame: Frame, shape: readonly number[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(frame.streams.reduce((sum, { length }) => sum + length, AT.end));
  const view = new DataView(bytes.buffer);
  bytes.set([...MAGIC, VERSION]);
  bytes.set(frame.padding, AT.padding);
  for (const key of ["least", "greatest", "mask"] as const) {
    view.setFloat64(AT[key], frame[key], true);
  }
  let start = AT.end;
  frame.streams.forEach((stream, i) => {
    view.setUint32(AT.lengths + 4 * i, stream.length, true);
    bytes.set(stream, start);
    start += stream.length;
  });
  view.setUint32(AT.checksum, headerChecksum(bytes, shape), true);
  return bytes;
}

/** Checks the header and the length of a chunk. Each stream has checksums of its own. */
export function readFrame(bytes: Uint8Array, shape: readonly number[]): Frame {
  if (bytes.length < AT.end) throw damagedChunk(`it is truncated to ${bytes.length} bytes`);
  if (MAGIC.some((byte, i) => byte !== bytes[i])) {
    throw damagedChunk('it does not start with "FWZ"');
  }
  if (bytes[MAGIC.length] !== VERSION) {
    const message = `Cannot decode a chunk: it has version ${bytes[MAGIC.length]}, and this ` +
      `fewbits reads version ${VERSION}. It is damaged, or needs a newer fewbits`;
    throw withCode(new Error(message), "UNSUPPORTED_FILE");
  }
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  if (view.getUint32(AT.checksum, true) !== headerChecksum(bytes, shape)) {
    throw damagedChunk("its header fails its checksum");
  }
  let end = AT.end;
  const stream = (i: number): Uint8Array =>
    bytes.subarray(end, end += view.getUint32(AT.lengths + 4 * i, true));
  const streams = [stream(0), stream(1), stream(2)] as const;
  if (end !== bytes.length) throw damagedChunk(`it has ${bytes.length} bytes, not ${end}`);
  const [least, greatest, mask] = [AT.least, AT.greatest, AT.mask]
    .map((at) => view.getFloat64(at, true));
  return { padding: bytes.subarray(AT.padding, AT.least), least, greatest, mask, streams };
}

/** The error for a chunk that breaks the format. */
export function damagedChunk(cause: string): Error {
  return withCode(new Error(`Cannot decode a chunk: ${cause}`), "DAMAGED_FILE");
}

/** It covers the shape too, so that a chunk of another array does not pass for a padded one. */
function headerChecksum(bytes: Uint8Array, shape: readonly number[]): number {
  const entries = new Uint32Array(new Uint8Array(bytes.subarray(AT.padding, AT.end)).buffer);
  return checksum(Uint32Array.of(...entries, ...shape));
}
