// The small text files beside a checkpoint's weights.

import { damaged, messageOf } from "./errors.ts";
import type { ModelFolder } from "./model_folder.ts";
import { toStrictJson } from "./python_json.ts";

/** Reads a checkpoint's files by name. One that is not there gives `undefined`. */
export class CheckpointFiles {
  constructor(readonly source: string, private readonly folder: ModelFolder) {}

  bytes(file: string): Promise<Uint8Array | undefined> {
    return this.folder.read(file);
  }

  /** Git on Windows may have changed the line ends. */
  async text(file: string): Promise<string | undefined> {
    const bytes = await this.bytes(file);
    return bytes && new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
  }

  async json<Content = Record<string, unknown>>(file: string): Promise<Content | undefined> {
    const text = await this.text(file);
    if (text === undefined) return undefined;
    try {
      return { ...JSON.parse(toStrictJson(text)) };
    } catch (error) {
      throw damaged(this.source, `its ${file} is not valid JSON: ${messageOf(error)}`, error);
    }
  }
}
