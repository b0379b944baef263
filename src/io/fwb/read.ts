// .fwb files, each of which is one stream that `compress` made.

import { type Input, readStart } from "../input.ts";

/** The bytes of a file, if it starts like a stream. */
export async function readIfStream(input: Input): Promise<Uint8Array | undefined> {
  const isStream = new TextDecoder().decode(await readStart(input, 3)) === "FWB";
  return isStream ? await input.read(0, input.size) : undefined;
}
