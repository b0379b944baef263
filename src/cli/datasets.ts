// What `compress` and `decompress` share for whole datasets: their flags, and what they print.

import { readdir } from "node:fs/promises";
import { extname } from "node:path";
import { printable, textTable } from "../base/text.ts";
import type { CopyOptions, DatasetReport, FileResult, FolderOptions } from "../dataset/mod.ts";
import { isPlainFolder } from "../dataset/reader.ts";
import { namesDataset } from "../dataset/targets.ts";
import { messageOf } from "../io/errors.ts";
import type { Arguments, Command } from "./arguments.ts";
import { inFlags } from "./remedies.ts";
import { clearProgress, counted, sizeText } from "./terminal.ts";

export const DATASET_FLAGS: Command["flags"] = {
  "region": { value: "time=0:10", help: "Take this part of a dataset", repeats: true },
  "chunks": { value: "time=24,lat=90", help: "The lengths of a dataset's chunks", repeats: true },
  "to": { value: "KIND", help: "For a folder, the kind of each result: nc (the default) or zarr" },
  "skip-unreadable": { help: "Leave out what a dataset cannot hold, such as compound types" },
};

/** The library's functions for one dataset and for a folder of them. */
interface Conversion<Options> {
  one(input: string, output: string, options: Options): Promise<DatasetReport>;
  folder(input: string, output: string, options: Options & FolderOptions): Promise<FileResult[]>;
  describe(output: string, report: DatasetReport): string;
}

/** Whether OUT names a dataset, or IN a folder of them. `others` are the extensions of one field. */
export async function isForDatasets(args: Arguments, others: readonly string[]): Promise<boolean> {
  const [input, output] = args.operands;
  if (namesDataset(output)) return true;
  if (others.includes(extname(output).toLowerCase()) || !await isPlainFolder(input)) return false;
  // One tensor of a model's folder can go to a stream of any name.
  return !(await readdir(input)).some((name) => /\.(safetensors|gguf)$/i.test(name));
}

/** Runs a conversion on the command's operands. For a folder, it prints as each file is done. */
export async function convertDatasets<Options extends CopyOptions>(
  args: Arguments,
  { one, folder, describe }: Conversion<Options>,
  own: Options,
): Promise<string> {
  const [input, output] = args.operands;
  const options = { ...own, ...copyOptions(args) };
  if (!await isPlainFolder(input)) {
    args.refuse(["to"], "a folder");
    return describe(output, await one(input, output, options));
  }
  const onFile = ({ input, output, report, error }: FileResult): void => {
    clearProgress();
    if (report) return console.log("%s\n", describe(output!, report));
    const message = output ? inFlags(messageOf(error)) : `skips "${input}", which is no dataset`;
    console.error("%s", `fewbits${output ? ":" : ""} ${printable(message)}`);
  };
  const to = args.choice("to", ["nc", "zarr"]);
  const tried = (await folder(input, output, { ...options, to, onFile })).filter((it) => it.output);
  const failed = tried.filter(({ report }) => !report).map(({ input }) => `"${input}"`);
  if (failed.length === 0) return `Wrote ${counted(tried.length, "dataset")} in ${output}`;
  throw new Error(
    `Cannot convert ${failed.length} of ${counted(tried.length, "dataset")}: ${failed.join(", ")}`,
  );
}

/** Each variable's bound, worst error, ratio and size, and then the same for the whole output. */
export function compressionTable(output: string, { variables, bytes }: DatasetReport): string {
  const table = textTable(
    ["variable", "bound", ">worst error", ">ratio", ">size"],
    variables.map(({ name, bound, exact, worstError, plainBytes, storedBytes }) => [
      name,
      bound ? boundText(bound) : exact ? `exact (${exact})` : "exact",
      worstError === 0 ? "0" : worstError.toExponential(2),
      ratioText(plainBytes, storedBytes),
      sizeText(storedBytes),
    ]),
  );
  const ratio = variables.reduce((sum, { plainBytes }) => sum + plainBytes, 0) / bytes;
  return `${table}\n\nWrote ${printable(output)}: ${sizeText(bytes)}, ratio ${ratio.toFixed(2)}`;
}

/** As in `abs 5.00e-2`. */
export function boundText(bound: Readonly<Record<string, number>>): string {
  return Object.entries(bound).map(([kind, size]) => `${kind} ${size.toExponential(2)}`).join(
    " + ",
  );
}

/** Empty where nothing is stored. */
export function ratioText(plainBytes: number, storedBytes = 0): string {
  return storedBytes > 0 ? (plainBytes / storedBytes).toFixed(2) : "";
}

function copyOptions(args: Arguments): CopyOptions {
  const pairs = (flag: string, value: RegExp): [string, string][] =>
    (args.all(flag) ?? []).flatMap((text) => text.split(",")).map((text) => {
      const [, name, given] = text.match(/^(.+)=(.+)$/) ?? [];
      if (name && value.test(given)) return [name, given];
      throw args.mistake(`--${flag} is written like ${DATASET_FLAGS[flag].value}, not "${text}"`);
    });
  const spanOf = (text: string): [number, number?] => {
    const [start, end = String(Number(start) + 1)] = text.split(":");
    return end === "" ? [Number(start)] : [Number(start), Number(end)];
  };
  return {
    variables: args.all("variable"),
    region: Object.fromEntries(
      pairs("region", /^\d*:?\d*$/).map(([name, text]) => [name, spanOf(text)]),
    ),
    chunks: Object.fromEntries(pairs("chunks", /^\d+$/).map(([name, n]) => [name, Number(n)])),
    skipUnreadable: args.has("skip-unreadable"),
    overwrite: args.has("force"),
  };
}
