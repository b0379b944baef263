// Reads from an object's header what h5wasm does not report: where the bits of a number type lie,
// the fill value, and where the values are. The HDF5 File Format Specification (IV.A) defines them.

import { roundUp } from "../../base/integers.ts";
import { damaged } from "../errors.ts";
import type { Input } from "../input.ts";
import type { Superblock } from "./superblock.ts";

/** What a header holds. Whatever the file keeps in a heap, away from the header, is absent. */
export interface ObjectHeader {
  /** A dataset's datatype message. */
  datatype?: Uint8Array;
  /** The datatype message of each attribute. */
  attributeDatatypes: Map<string, Uint8Array>;
  /** A dataset's fill value, in the dataset's byte order. It is empty if none was set. */
  fill?: Uint8Array;
  /** A dataset's layout message. */
  layout?: Uint8Array;
}

interface Message {
  type: number;
  /** Whether the body only says where the message is. */
  isShared: boolean;
  body: Uint8Array;
}

/** Where a header's messages are, and how each begins. */
interface Framing {
  /** The offset of the first block of messages from the header's start, and its length. */
  first: number;
  length: number;
  /** A message has its type, a size of two bytes and flags, and then its body at `bodyAt`. */
  typeBytes: number;
  bodyAt: number;
  /** The bytes before the messages of a further block, and as many after. */
  frameBytes: number;
}

/** The types of message. */
export const MESSAGES = {
  dataspace: 0x01,
  linkInfo: 0x02,
  datatype: 0x03,
  fillValue: 0x05,
  link: 0x06,
  layout: 0x08,
  groupInfo: 0x0a,
  filters: 0x0b,
  attribute: 0x0c,
  continuation: 0x10,
  attributeInfo: 0x15,
} as const;

/** The most that comes before a header's first message. */
const LONGEST_PREFIX = 34;

/** The little-endian unsigned integer in `count` bytes from `start`. */
export function integerAt(bytes: ArrayLike<number>, start: number, count: number): number {
  let value = 0;
  for (let i = start + count - 1; i >= start; i--) value = 256 * value + bytes[i];
  return value;
}

/** Reads the header at `address`, which the library has already found to be sound. */
export async function readObjectHeader(
  input: Input,
  superblock: Superblock,
  address: number,
): Promise<ObjectHeader> {
  const datatypeIn = async ({ isShared, body }: Omit<Message, "type">) => {
    if (!isShared) return body;
    const named = namedDatatypeAddress(body, superblock);
    const messages = named === undefined ? [] : await readMessages(input, superblock, named);
    return messages.find(({ type, isShared }) => type === MESSAGES.datatype && !isShared)?.body;
  };
  const header: ObjectHeader = { attributeDatatypes: new Map() };
  for (const message of await readMessages(input, superblock, address)) {
    if (message.type === MESSAGES.datatype) header.datatype = await datatypeIn(message);
    if (message.isShared) continue;
    if (message.type === MESSAGES.fillValue) header.fill = fillIn(message.body);
    if (message.type === MESSAGES.layout) header.layout = message.body;
    if (message.type === MESSAGES.attribute) {
      const { name, ...stored } = attributeDatatypeIn(message.body);
      const datatype = await datatypeIn(stored);
      if (datatype) header.attributeDatatypes.set(name, datatype);
    }
  }
  return header;
}

/** The messages of a header of either version, from its first block and every continuation. */
async function readMessages(
  input: Input,
  { base, addressBytes, lengthBytes }: Superblock,
  address: number,
): Promise<Message[]> {
  const start = base + address;
  const prefix = await input.read(start, Math.min(LONGEST_PREFIX, input.size - start));
  const { first, length, typeBytes, bodyAt, frameBytes } = framingOf(prefix);

  const messages: Message[] = [];
  const blocks = new Map([[start + first, length]]);
  for (const [blockStart, blockLength] of blocks) {
    if (!(blockLength >= 0)) throw damaged(input.path, "an HDF5 object header is damaged");
    const block = await input.read(blockStart, blockLength);
    for (let at = 0; at + bodyAt <= blockLength;) {
      const type = integerAt(block, at, typeBytes);
      const end = at + bodyAt + integerAt(block, at + typeBytes, 2);
      const body = block.subarray(at + bodyAt, end);
      messages.push({ type, isShared: (block[at + typeBytes + 2] & 2) !== 0, body });
      if (type === MESSAGES.continuation) {
        const next = base + integerAt(body, 0, addressBytes);
        blocks.set(next + frameBytes, integerAt(body, addressBytes, lengthBytes) - 2 * frameBytes);
      }
      at = end;
    }
  }
  return messages;
}

function framingOf(prefix: Uint8Array): Framing {
  if (prefix[0] === 1) {
    return { first: 16, length: integerAt(prefix, 8, 4), typeBytes: 2, bodyAt: 8, frameBytes: 0 };
  }
  // In version 2, flags say which fields there are, and a block has a signature and a checksum.
  const flags = prefix[5];
  const [hasOrder, hasLimits, hasTimes] = [0x04, 0x10, 0x20].map((bit) => flags & bit);
  const lengthAt = 6 + (hasTimes ? 16 : 0) + (hasLimits ? 4 : 0);
  const lengthBytes = 1 << (flags & 3);
  return {
    first: lengthAt + lengthBytes,
    length: integerAt(prefix, lengthAt, lengthBytes),
    typeBytes: 1,
    bodyAt: hasOrder ? 6 : 4,
    frameBytes: 4,
  };
}

/** Where the header is that a shared message points to, or undefined if it points into a heap. */
function namedDatatypeAddress(body: Uint8Array, superblock: Superblock): number | undefined {
  const [version, place] = body;
  if (version >= 3 && place === 1) return undefined;
  return integerAt(body, version === 1 ? 8 + superblock.lengthBytes : 2, superblock.addressBytes);
}

function fillIn(body: Uint8Array): Uint8Array {
  const [isSet, sizeAt] = body[0] < 3 ? [body[3], 4] : [body[1] & 0x20, 2];
  return body.subarray(sizeAt + 4, sizeAt + 4 + (isSet ? integerAt(body, sizeAt, 4) : 0));
}

function attributeDatatypeIn(body: Uint8Array): Omit<Message, "type"> & { name: string } {
  const [version, flags] = body;
  const nameAt = version < 3 ? 8 : 9;
  const nameBytes = integerAt(body, 2, 2);
  return {
    name: new TextDecoder().decode(body.subarray(nameAt, nameAt + nameBytes - 1)),
    isShared: version > 1 && (flags & 1) !== 0,
    body: body.subarray(nameAt + (version === 1 ? roundUp(nameBytes, 8) : nameBytes)),
  };
}
