// The little-endian fields of HDF5's structures, and the checksum that ends the newer ones.

/** Bytes, text as UTF-8, or a number that is one byte. */
export type Part = Uint8Array | string | number;

/** The address of nothing, and the greatest length of an unlimited axis. */
export const UNDEFINED = -1;

const encoder = new TextEncoder();

function integer(size: number): (value: number) => Uint8Array {
  return (value) => new Uint8Array(BigInt64Array.of(BigInt(value)).buffer, 0, size);
}

export const u16 = integer(2);
export const u32 = integer(4);
export const u64 = integer(8);

/** The parts, one after another. */
export function pack(...parts: (Part | readonly Part[])[]): Uint8Array<ArrayBuffer> {
  const pieces = parts.flat().map((part) =>
    typeof part === "string"
      ? encoder.encode(part)
      : typeof part === "number"
      ? Uint8Array.of(part)
      : part
  );
  const bytes = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

/** `bytes`, and then zeros up to `length`. */
export function padded(bytes: Uint8Array, length: number): Uint8Array {
  return pack(bytes, new Uint8Array(length - bytes.length));
}

/** The parts, and then their checksum. */
export function checksummed(...parts: (Part | readonly Part[])[]): Uint8Array {
  const bytes = pack(...parts);
  return pack(bytes, u32(lookup3(bytes)));
}

const MIX_ROTATIONS = [4, 6, 8, 16, 19, 4];
const FINAL_ROTATIONS = [14, 11, 25, 16, 4, 14, 24];

/** Bob Jenkins's hash of that name, of at least one byte. */
export function lookup3(bytes: Uint8Array): number {
  const words = new Uint32Array(3 * Math.ceil(bytes.length / 12));
  new Uint8Array(words.buffer).set(bytes);
  const state = new Uint32Array(3).fill(0xdeadbeef + bytes.length);
  const rotated = (word: number, bits: number): number => word << bits | word >>> 32 - bits;
  for (let at = 0; at < words.length; at += 3) {
    for (let i = 0; i < 3; i++) state[i] += words[at + i];
    if (at + 3 === words.length) break;
    MIX_ROTATIONS.forEach((bits, step) => {
      const [a, b, c] = [step % 3, (step + 1) % 3, (step + 2) % 3];
      state[a] = state[a] - state[c] ^ rotated(state[c], bits);
      state[c] += state[b];
    });
  }
  FINAL_ROTATIONS.forEach((bits, step) => {
    const [source, target] = [(step + 1) % 3, (step + 2) % 3];
    state[target] = (state[target] ^ state[source]) - rotated(state[source], bits);
  });
  return state[2];
}
