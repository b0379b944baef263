// The options of a download.

import type { OptionNames } from "../../base/options.ts";
import { PROGRESS_OPTIONS, type ProgressOptions } from "../../base/progress.ts";

/** Options of {@link downloadModel}. Progress counts bytes. */
export interface DownloadModelOptions extends ProgressOptions {
  /** A file of the repository, such as `"tokenizer.json"`. Default: the model's weights. */
  file?: string;
  /** A branch, tag or commit. Default: `"main"`. */
  revision?: string;
  /** Default: the cache of Hugging Face's own clients, which `HF_HOME` or `HF_HUB_CACHE` moves. */
  cacheDir?: string;
  /** For a private or gated model. Default: `HF_TOKEN`, or the token that `hf auth login` saved. */
  accessToken?: string;
  /** A mirror of the Hub. Default: `HF_ENDPOINT`, or else the Hub itself. */
  hubUrl?: string;
}

/** The options for an `hf:` name, which gives the file itself. */
export type HubOptions = Omit<DownloadModelOptions, "file">;

/** Their names. */
export const HUB_OPTIONS: OptionNames<HubOptions> = {
  ...PROGRESS_OPTIONS,
  revision: true,
  cacheDir: true,
  accessToken: true,
  hubUrl: true,
};
