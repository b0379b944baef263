// Gives addresses to structures that point at one another.

import { runs } from "../../../base/integers.ts";
import { pack, padded, u16, u32, u64 } from "./bytes.ts";

/** A global heap's collection is at least this long, and numbers its objects in 16 bits. */
const LEAST_COLLECTION_BYTES = 4096;
const MOST_OBJECTS = 2 ** 16 - 1;
const HEAP_HEADER_BYTES = 16;

/** A stretch of the file, in which each structure is known by a key. */
export class Arena {
  readonly #addresses: Map<string, number>;
  readonly #parts: Uint8Array[] = [];
  readonly #heap: Uint8Array[] = [];
  #end: number;

  private constructor(start: number, addresses: Map<string, number>) {
    this.#end = start;
    this.#addresses = addresses;
  }

  /**
   * The bytes of all that `build` places from `start` on. No size depends on an address, so `build`
   * runs once to find the addresses, and again to use them.
   */
  static build<Result>(
    start: number,
    build: (arena: Arena) => Result,
  ): { bytes: Uint8Array; result: Result } {
    const addresses = new Map<string, number>();
    const run = () => {
      const arena = new Arena(start, addresses);
      const result = build(arena);
      arena.#placeHeap();
      return { bytes: pack(arena.#parts), result };
    };
    run();
    return run();
  }

  /** The address of a structure, which may be placed later. */
  addressOf(key: string): number {
    return this.#addresses.get(key) ?? 0;
  }

  /** Adds a structure, and returns its address. */
  place(key: string, bytes: Uint8Array): number {
    this.#addresses.set(key, this.#end);
    this.#parts.push(bytes);
    this.#end += bytes.length;
    return this.addressOf(key);
  }

  /** Puts a sequence of `count` items in the global heap. Returns the value that stands for it. */
  sequence(bytes: Uint8Array, count: number = bytes.length): Uint8Array {
    const index = this.#heap.push(bytes) - 1;
    const within = index % MOST_OBJECTS;
    return pack(u32(count), u64(this.addressOf(`heap ${index - within}`)), u32(within + 1));
  }

  #placeHeap(): void {
    const header = (index: number, size: number) => pack(u16(index), u16(0), u32(0), u64(size));
    for (const [first, count] of runs(this.#heap.length, MOST_OBJECTS)) {
      const objects = pack(
        this.#heap.slice(first, first + count).flatMap((bytes, i) => [
          header(i + 1, bytes.length),
          bytes,
          new Uint8Array(-bytes.length & 7),
        ]),
      );
      const used = HEAP_HEADER_BYTES + objects.length;
      const size = Math.max(used + HEAP_HEADER_BYTES, LEAST_COLLECTION_BYTES);
      // Object 0 is the free space.
      const collection = pack("GCOL", u32(1), u64(size), objects, header(0, size - used));
      this.place(`heap ${first}`, padded(collection, size));
    }
  }
}
