// Codes of 1 to 8 bits, packed without gaps from the lowest bit of each byte up.

/** How codes lie in bytes. */
export interface Packing {
  readonly bits: number;
  readonly highNibbleFirst?: boolean;
}

function bitOf({ bits, highNibbleFirst }: Packing, index: number): number {
  return (highNibbleFirst ? index + 1 - 2 * (index % 2) : index) * bits;
}

/** Code number `index` among those that begin at byte `start`. */
export function getCode(packing: Packing, bytes: Uint8Array, start: number, index: number): number {
  const bit = bitOf(packing, index);
  const at = start + Math.floor(bit / 8);
  const pair = bit % 8 + packing.bits > 8 ? bytes[at] | bytes[at + 1] << 8 : bytes[at];
  return pair >> bit % 8 & (1 << packing.bits) - 1;
}

/** Writes a code into bits that are still zero. */
export function setCode(
  packing: Packing,
  bytes: Uint8Array,
  start: number,
  index: number,
  code: number,
): void {
  const bit = bitOf(packing, index);
  const at = start + Math.floor(bit / 8);
  bytes[at] |= code << bit % 8;
  if (bit % 8 + packing.bits > 8) bytes[at + 1] |= code >> 8 - bit % 8;
}
