// fewbits decompress

import { extname } from "node:path";
import { printable } from "../base/text.ts";
import { decompress } from "../bounded/mod.ts";
import { bytesOf } from "../base/arrays.ts";
import { decompressDataset, decompressFolder } from "../dataset/mod.ts";
import { isDataset } from "../dataset/reader.ts";
import { elementTypeOf } from "../io/elements.ts";
import { openInput } from "../io/input.ts";
import { saveTensors } from "../io/mod.ts";
import { assertWritable, writeWhole } from "../io/output.ts";
import type { Arguments, Command } from "./arguments.ts";
import { convertDatasets, DATASET_FLAGS, isForDatasets } from "./datasets.ts";
import { DEVICE_FLAG, deviceOf, FORCE_FLAG } from "./shared_flags.ts";
import { counted, shapeText, showProgress, sizeText } from "./terminal.ts";

const WITH_HEADER = [".npy", ".safetensors"];
const RAW = [".raw", ".bin", ".dat"];

export const decompressCommand: Command = {
  name: "decompress",
  summary: "Restore a dataset as .nc, or a .fwb as .npy, .safetensors or raw values",
  operands: ["IN", "OUT"],
  pipedExtension: ".npy",
  flags: {
    variable: { value: "NAME", help: "Take this variable, with its coordinates", repeats: true },
    ...DATASET_FLAGS,
    ...DEVICE_FLAG,
    ...FORCE_FLAG,
  },
  examples: [
    "decompress ocean.zarr back.nc",
    "decompress ocean.zarr part.nc --variable sst --region time=0:31,lat=90:",
    "decompress sst.fwb sst.npy",
    "decompress wind.fwb wind.raw",
  ],
  async run(args) {
    if (!await isForDatasets(args, [...WITH_HEADER, ...RAW])) return await decompressField(args);
    return await convertDatasets(args, {
      one: decompressDataset,
      folder: decompressFolder,
      describe: (output, { variables, bytes }) =>
        `Wrote ${printable(output)}: ${counted(variables.length, "variable")}, ${sizeText(bytes)}`,
    }, { onProgress: showProgress("Decompressing") });
  },
};

async function decompressField(args: Arguments): Promise<string> {
  const [input, output] = args.operands;
  if (await isDataset(input)) {
    throw args.mistake("IN is a dataset, so OUT must end in .nc or .zarr");
  }
  args.refuse(["variable", ...Object.keys(DATASET_FLAGS)], "a dataset");
  const extension = extname(output).toLowerCase();
  if (![...WITH_HEADER, ...RAW].includes(extension)) {
    throw args.mistake(`OUT must end in one of ${[...WITH_HEADER, ...RAW].join(", ")}`);
  }
  const overwrite = args.has("force");
  await assertWritable(output, { overwrite });

  const stream = await openInput(input);
  const field = await decompress(await stream.read(0, stream.size), {
    device: await deviceOf(args),
    onProgress: showProgress("Decompressing"),
  });
  if (WITH_HEADER.includes(extension)) await saveTensors(output, field, { overwrite });
  else await writeWhole(output, { overwrite }, (file) => file.write(bytesOf(field.data)));
  const values = `${shapeText(field.shape)} values of ${elementTypeOf(field.data)}`;
  // The output has no place for a fill value, so the report names it.
  const fill = field.fillValue === undefined ? "" : `, with ${field.fillValue} for missing ones`;
  return `Wrote ${printable(output)}: ${values}${fill}`;
}
