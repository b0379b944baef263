// The flags that several commands have, and the library options that they stand for.

import type { Format } from "../formats/types.ts";
import { openDevice } from "../gpu/adapters.ts";
import type { Device } from "../gpu/backend.ts";
import { elementTypes } from "../io/elements.ts";
import { messageOf } from "../io/errors.ts";
import type { OpenOptions } from "../io/mod.ts";
import { describeFormat } from "../tensors/describe.ts";
import type { Arguments, Command } from "./arguments.ts";
import { showProgress } from "./terminal.ts";

type Flags = Command["flags"];

export const INPUT_FLAGS: Flags = {
  "shape": { value: "100x500x500", help: "Read raw values of this shape, last axis fastest" },
  "type": { value: "f32", help: "The type of raw values: f16 to f64, i8 to i64, u8 to u64" },
  "big-endian": { help: "The raw values are big-endian" },
};

export const MODEL_FLAGS: Flags = {
  transpose: {
    value: "REGEX",
    help: "Transpose these matrices. GPT-2: 'c_(attn|proj|fc)'",
    repeats: true,
  },
  effort: { value: "best", help: "Search longer, for less error in the same bytes" },
};

export const DEVICE_FLAG: Flags = {
  device: { value: "DEVICE", help: 'cpu, or a number or name from "fewbits devices"' },
};

export const FORCE_FLAG: Flags = { force: { help: "Replace OUT if it exists" } };

/** How to open the input. */
export function openOptions(args: Arguments): OpenOptions {
  const shape = args.text("shape");
  if (shape !== undefined && !/^\d+(\s*[x×,]\s*\d+)*$/i.test(shape)) {
    throw args.mistake(`--shape is written like 100x500x500, not "${shape}"`);
  }
  if (args.has("shape") !== args.has("type") || args.has("big-endian") && !args.has("type")) {
    throw args.mistake("raw values need both --shape and --type");
  }
  return {
    shape: shape?.match(/\d+/g)?.map(Number),
    type: args.choice("type", elementTypes),
    byteOrder: args.has("big-endian") ? "big" : "little",
    transpose: pattern(args, "transpose"),
    onProgress: showProgress("Downloading"),
  };
}

/** A pattern that matches whatever any of a flag's values does. */
function pattern(args: Arguments, flag: string): RegExp | undefined {
  const sources = args.all(flag)?.map((text) => {
    try {
      return new RegExp(text).source;
    } catch {
      throw args.mistake(`--${flag} takes a regular expression, not "${text}"`);
    }
  });
  return sources && new RegExp(sources.join("|"));
}

/** The effort that `--effort` names. */
export function effortOf(args: Arguments): "default" | "best" | undefined {
  return args.choice("effort", ["default", "best"]);
}

/** The device that `--device` names. */
export async function deviceOf(args: Arguments): Promise<Device | undefined> {
  const name = args.text("device");
  if (name === undefined) return undefined;
  if (name.toLowerCase() === "cpu") return "cpu";
  return await openDevice({ adapter: adapterIn(name) });
}

/** Reads an adapter written as its number, or as part of its name. */
export function adapterIn(text: string): number | string {
  return /^\d+$/.test(text) ? Number(text) : text;
}

/** A format in an argument, where a mistake comes with the command's usage. */
export function formatIn(args: Arguments, text: string): Format {
  try {
    return describeFormat(text).format;
  } catch (error) {
    throw args.mistake(messageOf(error).replace(/^Cannot [^:]*: /, ""));
  }
}
