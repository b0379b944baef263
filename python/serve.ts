// The program behind the Python package. It codes chunks for its parent until its input ends.
//
// A message is two little-endian 32-bit lengths, then that much JSON, then that many bytes.

import { messageOf } from "../src/io/errors.ts";
import { assertRewritable, decodeChunk, encodeChunk } from "../src/io/zarr/codec/chunk.ts";
import {
  type ChunkSpec,
  type CodecConfiguration,
  type Settings,
  settingsOf,
} from "../src/io/zarr/codec/settings.ts";
import { countOf } from "../src/tensors/shape.ts";
import type { FloatArray } from "../src/tensors/types.ts";

type Bytes = Uint8Array<ArrayBuffer>;

interface Request extends ChunkSpec {
  /** To `"rewrite"` is to encode a chunk that may hold decoded values. */
  action: "check" | "decode" | "encode" | "rewrite";
  configuration: CodecConfiguration;
}

/** The parent runs as many of these as it has cores, so none of them takes a GPU. */
const PLACEMENT = { device: "cpu" } as const;

let memory = new ArrayBuffer(0);

async function answer({ action, configuration, ...spec }: Request, bytes: Bytes): Promise<Bytes> {
  const settings = settingsOf(configuration, spec);
  if (action === "check") return new Uint8Array();
  if (action === "decode") {
    return await decodeChunk(bytes, settings, { ...PLACEMENT, scratch: scratchFor(settings) });
  }
  if (action === "rewrite") assertRewritable(settings);
  return await encodeChunk(bytes, settings, PLACEMENT);
}

/** Memory that every chunk is decoded in, since new pages cost about as much as sending them. */
function scratchFor({ floats, shape }: Settings): FloatArray {
  const size = countOf(shape) * floats.bytes;
  if (memory.byteLength < size) memory = new ArrayBuffer(size);
  return new floats.array(memory, 0, countOf(shape));
}

/** The next bytes of the input. Once the parent is gone there are none, and the program ends. */
function receive(length: number): Bytes {
  const bytes = new Uint8Array(length);
  for (let done = 0; done < length;) {
    done += Deno.stdin.readSync(bytes.subarray(done)) ?? Deno.exit();
  }
  return bytes;
}

function send(reply: { error?: string }, bytes: Bytes = new Uint8Array()): void {
  const json = new TextEncoder().encode(JSON.stringify(reply));
  for (
    const part of [new Uint8Array(Uint32Array.of(json.length, bytes.length).buffer), json, bytes]
  ) {
    for (let done = 0; done < part.length;) done += Deno.stdout.writeSync(part.subarray(done));
  }
}

while (true) {
  const [jsonLength, length] = new Uint32Array(receive(8).buffer);
  const request = JSON.parse(new TextDecoder().decode(receive(jsonLength)));
  await answer(request, receive(length))
    .then((bytes) => send({}, bytes), (error) => send({ error: messageOf(error) }));
}
