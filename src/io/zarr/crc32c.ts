// Zarr's checksum codec. zarrita's own drops the checksum unread.

/** The remainder of each byte under Castagnoli's polynomial. */
const REMAINDERS = Int32Array.from({ length: 256 }, (_, remainder) => {
  for (let bit = 0; bit < 8; bit++) remainder = remainder >>> 1 ^ (remainder & 1 ? 0x82f63b78 : 0);
  return remainder;
});

/** A codec for zarrita that only decodes, and throws if the checksum fails. */
export const checkedCrc32c = {
  kind: "bytes_to_bytes",
  computeEncodedSize: (length: number): number => length + 4,
  decode(stored: Uint8Array): Uint8Array {
    const bytes = stored.slice(0, -4);
    let crc = -1;
    for (let i = 0; i < bytes.length; i++) crc = crc >>> 8 ^ REMAINDERS[(crc ^ bytes[i]) & 255];
    const view = new DataView(stored.buffer, stored.byteOffset, stored.length);
    if (stored.length >= 4 && view.getInt32(bytes.length, true) === ~crc) return bytes;
    throw new Error("it fails its CRC-32C");
  },
};
