// Where the Hub and its cache are, and who is asking, by the conventions of huggingface_hub.

import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import type { DownloadModelOptions } from "./options.ts";

/** What the options and the environment say about a download. */
export interface HubSettings {
  url: string;
  cacheDir: string;
  token?: string;
  isOffline: boolean;
  /** How long the Hub may stay silent. */
  timeoutMs: number;
}

const DEFAULT_TIMEOUT_SECONDS = 10;
/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** An option wins over a variable, and an empty variable counts as unset. */
export async function hubSettings(
  { hubUrl, cacheDir, accessToken }: DownloadModelOptions,
  env: Record<string, string | undefined> = process.env,
): Promise<HubSettings> {
  const variable = (...names: string[]) => names.map((name) => env[name]?.trim()).find(Boolean);
  const isOn = (...names: string[]) => /^(1|on|yes|true)$/i.test(variable(...names) ?? "");
  const expand = (path: string) => path.replace(/^~(?=$|[\\/])/, () => env.HOME || homedir());
  const home = variable("HF_HOME") ?? join(variable("XDG_CACHE_HOME") ?? "~/.cache", "huggingface");

  const implicitToken = async () => {
    if (isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return undefined;
    return variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN") ??
      await readLine(expand(variable("HF_TOKEN_PATH") ?? join(home, "token")));
  };
  const seconds = Number(variable("HF_HUB_DOWNLOAD_TIMEOUT")) || DEFAULT_TIMEOUT_SECONDS;
  return {
    url: (hubUrl ?? variable("HF_ENDPOINT") ?? "https://huggingface.co").replace(/\/+$/, ""),
    cacheDir: expand(
      cacheDir ?? variable("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") ?? join(home, "hub"),
    ),
    token: accessToken ?? await implicitToken(),
    isOffline: isOn("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"),
    timeoutMs: Math.min(1000 * seconds, MAX_TIMER_MS),
  };
}

/** The text of a one-line file, or nothing if it is empty or cannot be read. */
export function readLine(path: string): Promise<string | undefined> {
  return Deno.readTextFile(path).then((text) => text.trim() || undefined, () => undefined);
}
