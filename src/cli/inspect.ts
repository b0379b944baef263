// fewbits inspect

import { inspect } from "../bounded/mod.ts";
import { countValues } from "../dataset/copy.ts";
import { type DatasetInfo, inspectDataset } from "../dataset/mod.ts";
import { isDataset } from "../dataset/reader.ts";
import { type Attributes, metadataOf, textOf } from "../io/cf/variable.ts";
import { widthOf } from "../io/dataset/boxes.ts";
import { ownName, pathIn } from "../io/dataset/paths.ts";
import { readIfStream } from "../io/fwb/read.ts";
import { openInput } from "../io/input.ts";
import { openTensors, type TensorFile } from "../io/mod.ts";
import { printable, textTable } from "../base/text.ts";
import { countOf } from "../tensors/shape.ts";
import type { Command } from "./arguments.ts";
import { boundText, ratioText } from "./datasets.ts";
import { toJson } from "./records.ts";
import { INPUT_FLAGS, openOptions } from "./shared_flags.ts";
import { counted, shapeText, sizeText } from "./terminal.ts";

/** How much of a metadata value a line shows. */
const VALUE_WIDTH = 60;

export const inspectCommand: Command = {
  name: "inspect",
  summary: "List a file's tensors or a dataset's variables, or describe a .fwb stream",
  operands: ["FILE"],
  flags: { json: { help: "Print everything, unabridged, as JSON" }, ...INPUT_FLAGS },
  examples: [
    "inspect model.gguf",
    "inspect hf:openai-community/gpt2",
    "inspect ocean.zarr",
    "inspect sst.fwb --json",
  ],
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
    if (!options.shape && await isDataset(path)) {
      const dataset = await inspectDataset(path);
      return args.has("json") ? await datasetJson(path, dataset) : describeDataset(dataset);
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

/** A NetCDF or HDF5 file also has the `tensors` and `metadata` that `openTensors` finds in it. */
async function datasetJson(path: string, dataset: DatasetInfo): Promise<string> {
  const withPlainAttributes = (owner: { attributes: Attributes }) => (
    { ...owner, attributes: metadataOf(owner.attributes) }
  );
  return toJson({
    ...dataset.kind !== "zarr" && await openTensors(path),
    ...dataset,
    groups: dataset.groups.map(withPlainAttributes),
    variables: dataset.variables.map(withPlainAttributes),
  });
}

function describeDataset({ kind, groups, dimensions, variables, unreadable }: DatasetInfo): string {
  const metadata = groups.flatMap(({ name, attributes }) =>
    Object.entries(metadataOf(attributes)).map(([key, value]) => [pathIn(name, key), value])
  );
  const lengths = dimensions.map((
    { name, length, unlimited },
  ) => [name, String(length), unlimited ? "unlimited" : ""]);
  const rows = variables.map((
    { name, type, shape, dimensions, attributes, bound, storedBytes },
  ) => [
    name,
    type,
    shapeText(shape),
    dimensions.map(ownName).join(","),
    abridged(textOf(attributes.get("units"))),
    boundText(bound),
    type === "string" ? "" : ratioText(countOf(shape) * widthOf(type), storedBytes),
    storedBytes === undefined ? "" : sizeText(storedBytes),
  ]);
  return [
    ...metadata.length > 0 ? [keyTable("metadata", Object.fromEntries(metadata))] : [],
    ...lengths.length > 0 ? [textTable(["dimension", ">length", ""], lengths)] : [],
    textTable(
      ["variable", "type", "shape", "dimensions", "units", "bound", ">ratio", ">size"],
      rows,
    ),
    ...unreadable.map((thing) => `Cannot be read: ${printable(thing)}`),
    `${kind}: ${counted(variables.length, "variable")}, ${
      counted(countValues(variables), "value")
    }`,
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
