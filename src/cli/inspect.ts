// fewbits inspect

import { inspect } from "../bounded/mod.ts";
import { readIfStream } from "../io/fwb/read.ts";
import { openInput } from "../io/input.ts";
import { openTensors, type TensorFile } from "../io/mod.ts";
import { textTable } from "../base/text.ts";
import { countOf } from "../tensors/shape.ts";
import type { Command } from "./arguments.ts";
import { toJson } from "./records.ts";
import { INPUT_FLAGS, openOptions } from "./shared_flags.ts";
import { counted, shapeText } from "./terminal.ts";

/** How much of a metadata value a line shows. */
const VALUE_WIDTH = 60;

export const inspectCommand: Command = {
  name: "inspect",
  summary: "List a file's tensors and metadata, or describe a .fwb stream",
  operands: ["FILE"],
  flags: { json: { help: "Print everything, unabridged, as JSON" }, ...INPUT_FLAGS },
  examples: ["inspect model.gguf", "inspect hf:openai-community/gpt2", "inspect sst.fwb --json"],
  async run(args) {
    const [path] = args.operands;
    const options = openOptions(args);
    // A folder or an hf: name is no file. If a file is missing, openTensors says so.
    const input = await openInput(path).catch(() => undefined);
    const stream = input && !options.shape && await readIfStream(input);
    if (stream) {
      const facts = { kind: "fwb", ...inspect(stream) };
      if (args.has("json")) return toJson(facts);
      const { shape, bound, ratio } = facts;
      const texts = {
        shape: shapeText(shape),
        bound: Object.entries(bound)[0].join(" "),
        ratio: ratio.toFixed(2),
      };
      return keyTable("property", { ...facts, ...texts });
    }
    const file = await openTensors(path, options);
    return args.has("json") ? toJson(file) : describe(file);
  },
};

function describe({ kind, tensors, metadata }: TensorFile): string {
  const count = tensors.reduce((sum, { shape }) => sum + countOf(shape), 0);
  return [
    ...Object.keys(metadata).length > 0 ? [keyTable("metadata", metadata)] : [],
    textTable(
      ["tensor", "type", "shape"],
      tensors.map(({ name, type, shape }) => [name, type, shapeText(shape)]),
    ),
    `${kind}: ${counted(tensors.length, "tensor")}, ${counted(count, "value")}`,
  ].join("\n\n");
}

function keyTable(heading: string, record: Readonly<Record<string, unknown>>): string {
  return textTable(
    [heading, "value"],
    Object.entries(record).map(([key, value]) => [key, abridged(value)]),
  );
}

function abridged(value: unknown): string {
  const text = String(value);
  if (text.length <= VALUE_WIDTH) return text;
  return Array.isArray(value)
    ? counted(value.length, "item")
    : `${text.slice(0, VALUE_WIDTH - 1)}…`;
}
