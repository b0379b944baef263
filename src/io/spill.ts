// Sets bytes aside on disk, where a writer must put them off until the end of its file.

import { explainSystemError } from "./errors.ts";
import { openInput } from "./input.ts";
import { type Output, partialFileIn } from "./output.ts";

/** A temporary file beside an output. It goes away on disposal. */
export class Spill implements Disposable {
  readonly #output: string;
  readonly #file: { path: string } & Disposable;
  #size = 0;

  constructor({ path, folder }: Output) {
    this.#output = path;
    this.#file = partialFileIn(folder);
  }

  /** Stores `bytes`, and returns the function that reads them back. */
  async keep(bytes: Uint8Array): Promise<() => Promise<Uint8Array>> {
    await Deno.writeFile(this.#file.path, bytes, { append: true, mode: 0o600 }).catch((error) => {
      throw explainSystemError(`write "${this.#output}"`, error);
    });
    const [offset, length] = [this.#size, bytes.byteLength];
    this.#size += length;
    return async () => await (await openInput(this.#file.path)).read(offset, length);
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
  }
}
