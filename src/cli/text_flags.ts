// The flags that choose the text on which a model is run.

import { isUtf8 } from "node:buffer";
import { explainSystemError } from "../io/errors.ts";
import type { TextOptions } from "../model/forward/text.ts";
import type { Arguments } from "./arguments.ts";

/** What `--text`, `--tokens` and `--seed` ask for. */
export async function textOptions(args: Arguments): Promise<TextOptions> {
  const [tokens, seed, path] = [args.number("tokens"), args.number("seed"), args.text("text")];
  return { tokens, seed, text: path === undefined ? undefined : await readText(path) };
}

async function readText(path: string): Promise<string> {
  const bytes = await Deno.readFile(path).catch((error) => {
    throw explainSystemError(`read "${path}"`, error);
  });
  if (!isUtf8(bytes)) throw new TypeError(`Cannot read "${path}": it is not text in UTF-8`);
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}
