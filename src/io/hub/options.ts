// The options of a download.

import type { ProgressOptions } from "../../base/progress.ts";

/** Options of {@link downloadModel}. Progress counts bytes. */
export interface DownloadModelOptions extends ProgressOptions {
  /** A file of the repository, such as `"tokenizer.json"`. Default: the model's weights. */
  file?: string;
  /** A branch, tag or commit. Default: `"main"`. */
  revision?: string;
  /** Default: the cache of Hugging Face's own clients, which `HF_HOME` or `HF_HUB_CACHE` moves. */
  cacheDir?: string;
  /** For a private or gated model. Default: `HF_TOKEN`. */
  accessToken?: string;
  /** A mirror of the Hub. Default: `HF_ENDPOINT`, or else the Hub itself. */
  hubUrl?: string;
}
