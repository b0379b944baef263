// One limb of one chunk to a packet and back, on the CPU: coded if that is shorter, else plain.

import type { FloatType } from "../../tensors/float_types.ts";
import type { Triple } from "../chunking.ts";
import type { Coder, CpuCoder } from "../coder.ts";
import { plainWords } from "../stream.ts";
import type { Threads } from "./threads.ts";

/** Encodes and decodes the packets of a field of `type`. */
export class CpuPackets {
  readonly #coder: CpuCoder;

  constructor(private readonly type: FloatType, coder: Coder, threads: Threads) {
    this.#coder = coder.onCpu(type, threads);
  }

  async encode(indexes: Int32Array, limb: number, extents: Triple): Promise<Uint32Array> {
    const coded = await this.#coder.encode(indexes, limb, extents);
    const length = plainWords(this.type, indexes.length);
    if (coded && coded.length < length) return coded;
    const plain = new Uint32Array(length);
    this.#plainIndexes(plain).set(indexes);
    return plain;
  }

  async decode(
    packet: Uint32Array,
    indexes: Int32Array,
    limb: number,
    extents: Triple,
  ): Promise<void> {
    if (packet.length === plainWords(this.type, indexes.length)) {
      indexes.set(this.#plainIndexes(packet).subarray(0, indexes.length));
    } else await this.#coder.decode(packet, indexes, limb, extents);
  }

  #plainIndexes({ buffer, byteOffset, length }: Uint32Array): Int16Array | Int32Array {
    return this.type.bytes === 2
      ? new Int16Array(buffer, byteOffset, 2 * length)
      : new Int32Array(buffer, byteOffset, length);
  }
}
