// NumPy's .npz files: a zip archive of .npy files, each inflated only when it is read.

import { type FileEntry, Reader, ZipReader } from "npm:@zip.js/zip.js@2.25.1";
import { hasErrorCode } from "../../base/errors.ts";
import { damaged, messageOf, unsupported } from "../errors.ts";
import type { Input } from "../input.ts";
import { npyEntry } from "./npy.ts";
import type { Contents } from "../types.ts";

/** No deflate stream grows by more than this when inflated. */
const MAX_DEFLATE_RATIO = 1032;

/** Lists the arrays of a .npz file. */
export async function listNpz(input: Input): Promise<Contents> {
  const reader = Object.assign(new Reader(input), {
    size: input.size,
    readUint8Array: (offset: number, length: number) =>
      input.read(offset, Math.min(length, input.size - offset)),
  });
  const members = await new ZipReader(reader, { useWebWorkers: false, checkSignature: true })
    .getEntries().catch((error) => {
      throw damaged(
        input.path,
        "its zip directory is missing, so it is truncated or damaged",
        error,
      );
    });
  if (members.some(({ filename }) => filename.endsWith("/data.pkl"))) {
    throw unsupported(input.path, "it is a PyTorch pickle. Use the model's safetensors files");
  }
  const entries = [];
  for (const member of members) {
    const name = /^(?!__MACOSX\/)(.*)\.npy$/is.exec(member.filename)?.[1];
    if (name === undefined || member.directory) continue;
    entries.push(await npyEntry(memberInput(input, member), name));
  }
  return { kind: "npz", entries, metadata: {} };
}

function memberInput(archive: Input, member: FileEntry): Input {
  const path = `${archive.path}/${member.filename}`;
  const size = member.uncompressedSize;
  if (size > MAX_DEFLATE_RATIO * archive.size) {
    throw damaged(path, `it claims ${size} bytes, more than the archive can hold`);
  }
  return {
    path,
    size,
    sources: archive.sources,
    async read(offset, length) {
      const bytes = new Uint8Array(length);
      const end = offset + length;
      const enough = new AbortController();
      let position = 0;
      const sink = new WritableStream<Uint8Array>({
        write(chunk) {
          const wanted = chunk.subarray(
            Math.max(0, offset - position),
            Math.max(0, end - position),
          );
          if (wanted.byteLength > 0) bytes.set(wanted, Math.max(0, position - offset));
          position += chunk.length;
          // Inflating stops early, unless the read reaches the end, where the checksum is verified.
          if (position >= end && end < size) enough.abort();
        },
      });
      await member.getData(sink, { signal: enough.signal }).catch((error) => {
        if (enough.signal.aborted) return;
        if (hasErrorCode(error, "DAMAGED_FILE")) throw error;
        throw damaged(path, `it is damaged (${messageOf(error)})`, error);
      });
      return bytes;
    },
  };
}
