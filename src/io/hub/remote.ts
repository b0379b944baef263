// What the Hub has of one model: the list of its files, and their bytes.

import { createHash } from "node:crypto";
import { listFiles, modelInfo } from "npm:@huggingface/hub@2.17.11";
import { withCode } from "../../base/errors.ts";
import { damaged } from "../errors.ts";
import { leavesFolder } from "../input.ts";
import { type Caller, failure, Interruption, request } from "./requests.ts";

/** The name of a commit. */
export const COMMIT = /^[0-9a-f]{40}$/;

/** One file of a commit. */
export interface RemoteFile {
  path: string;
  size: number;
  /** The Hub has one for each large file. */
  sha256?: string;
}

/** One commit of a repository. */
export interface Listing {
  commit: string;
  files: Map<string, RemoteFile>;
}

/** How many requests in a row may bring no new byte of a file. */
const MAX_FRUITLESS_REQUESTS = 2;

/** Lists the commit that a branch, tag or commit names. */
export async function listRemote(caller: Caller, revision: string): Promise<Listing> {
  try {
    return await requestListing(caller, revision);
  } catch (error) {
    if (error instanceof Interruption) {
      throw failure(caller, `the list of its files broke off (${error.message}). Try again`, error);
    }
    // A proxy or a mirror may answer with anything, such as a page to sign in on.
    if (!(error instanceof TypeError || error instanceof SyntaxError)) throw error;
    throw failure(caller, `${caller.settings.url} does not answer as the Hub does`, error);
  }
}

async function requestListing(caller: Caller, revision: string): Promise<Listing> {
  const { model, settings } = caller;
  const fetch = async (url: unknown) => {
    const { response, chunks } = await request(caller, String(url));
    return new Response(new Blob(await Array.fromAsync(chunks) as BlobPart[]), response);
  };
  const hub = { hubUrl: settings.url, fetch };
  const { sha } = await modelInfo({ ...hub, name: model, revision, additionalFields: ["sha"] });
  if (!COMMIT.test(sha)) throw damaged(model, "the Hub names no commit for it");

  const files = new Map<string, RemoteFile>();
  const entries = listFiles({ ...hub, repo: model, revision: sha, recursive: true });
  for await (const { type, path, size, lfs } of entries) {
    if (type !== "file") continue;
    if (leavesFolder(path)) throw failure(caller, `its file "${path}" is outside its repository`);
    files.set(path, { path, size, sha256: lfs?.oid });
  }
  return { commit: sha, files };
}

/** Yields a file's bytes, and throws at their end unless they are the ones that the Hub lists. */
export async function* streamRemote(
  caller: Caller,
  commit: string,
  { path, size, sha256 }: RemoteFile,
): AsyncGenerator<Uint8Array> {
  const name = path.split("/").map(encodeURIComponent).join("/");
  const url = `${caller.settings.url}/${caller.model}/resolve/${commit}/${name}`;
  const hash = createHash("sha256");
  const cameWith = (what: string) =>
    withCode(failure(caller, `"${path}" came with ${what}. Try again`), "DAMAGED_FILE");
  let received = 0;
  for await (const chunk of resuming(caller, url)) {
    received += chunk.length;
    if (received > size) throw cameWith(`more than its ${size} bytes`);
    hash.update(chunk);
    yield chunk;
  }
  if (received !== size) throw cameWith(`${received} of its ${size} bytes`);
  if (sha256 && hash.digest("hex") !== sha256) throw cameWith("another SHA-256 than the Hub lists");
}

/** The body at `url`. Where it is interrupted, another request asks for the rest. */
async function* resuming(caller: Caller, url: string): AsyncGenerator<Uint8Array> {
  for (let received = 0, fruitless = 0;;) {
    const range = received > 0 ? { Range: `bytes=${received}-` } : undefined;
    const { response, chunks } = await request(caller, url, range);
    // A server that ignores the range starts again.
    let position = response.status === 206 ? received : 0;
    fruitless++;
    try {
      for await (const chunk of chunks) {
        const fresh = chunk.subarray(received - position);
        position += chunk.length;
        if (fresh.length === 0) continue;
        [received, fruitless] = [position, 0];
        yield fresh;
      }
      return;
    } catch (error) {
      if (!(error instanceof Interruption)) throw error;
      if (fruitless < MAX_FRUITLESS_REQUESTS && !caller.signal?.aborted) continue;
      throw failure(caller, `the connection stalled or broke (${error.message}). Try again`, error);
    }
  }
}
