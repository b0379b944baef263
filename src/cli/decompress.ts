// fewbits decompress

import { extname } from "node:path";
import { printable } from "../base/text.ts";
import { decompress } from "../bounded/mod.ts";
import { bytesOf } from "../base/arrays.ts";
import { elementTypeOf } from "../io/elements.ts";
import { openInput } from "../io/input.ts";
import { saveTensors } from "../io/mod.ts";
import { assertWritable, writeWhole } from "../io/output.ts";
import type { Command } from "./arguments.ts";
import { DEVICE_FLAG, deviceOf, FORCE_FLAG } from "./shared_flags.ts";
import { shapeText, showProgress } from "./terminal.ts";

const WITH_HEADER = [".npy", ".safetensors"];
const RAW = [".raw", ".bin", ".dat"];

export const decompressCommand: Command = {
  name: "decompress",
  summary: "Restore a field as .npy, .safetensors or raw values",
  operands: ["IN", "OUT"],
  pipedExtension: ".npy",
  flags: { ...DEVICE_FLAG, ...FORCE_FLAG },
  examples: ["decompress sst.fwb sst.npy", "decompress wind.fwb wind.raw"],
  async run(args) {
    const [input, output] = args.operands;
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
  },
};
