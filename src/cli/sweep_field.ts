// fewbits sweep, on a field: a ladder of error bounds in place of formats.

import { printable, textTable } from "../base/text.ts";
import { messageOf } from "../io/errors.ts";
import type { TensorFile } from "../io/types.ts";
import { type BoundRow, sweepBounds } from "../metrics/sweep/bounds.ts";
import type { Arguments, Command } from "./arguments.ts";
import { toCsv, toJson } from "./records.ts";
import { inFlags } from "./remedies.ts";
import { deviceOf } from "./shared_flags.ts";
import { decibelText, shapeText, showProgress } from "./terminal.ts";

/** The flags that make `sweep` take its file for a field. */
export const FIELD_FLAGS: Command["flags"] = {
  "field": { help: "Measure error bounds, not formats. These flags imply it:" },
  "variable": { value: "NAME", help: "The field, if the file has several" },
  "rel": {
    value: "E,E,…",
    help: "Bounds as shares of its range. Default: 1e-1 to 1e-6, and 0",
    repeats: true,
  },
  "abs": { value: "E,E,…", help: "Bounds in its own units", repeats: true },
  "mode": { value: "MODE", help: "small (the default), smooth, best or fast" },
  "fill-value": { value: "X", help: "What marks missing values. Default: what the file declares" },
};

const COLUMNS = ["rel", "abs", "ratio", "bitsPerValue", "maxAbs", "psnr", "gradientError"] as const;

/** What `sweep` prints for a field of `file`. */
export async function sweepField(
  args: Arguments,
  file: TensorFile,
  style?: "csv" | "json",
): Promise<string> {
  const bounds = (["rel", "abs"] as const).flatMap((kind) =>
    numbersOf(args, kind).map((size) => ({ [kind]: size }))
  );
  const mode = args.choice("mode", ["small", "smooth", "best", "fast"]) ?? "small";
  const fillValue = args.number("fill-value");
  const name = args.text("variable");
  const field = await file.read(name).catch((error) => {
    throw new Error(inFlags(messageOf(error), { flags: FIELD_FLAGS }), { cause: error });
  });
  const rows = await sweepBounds(field, {
    bounds: bounds.length > 0 ? bounds : undefined,
    mode,
    fillValue,
    device: await deviceOf(args),
    onProgress: showProgress("Measuring"),
  });
  if (!style) {
    return `${printable(name ?? args.operands[0])}, ${shapeText(field.shape)}, mode ${mode}\n${
      tableOf(rows)
    }`;
  }
  const records = rows.map(({ bound: { rel }, ...figures }) => ({ rel, ...figures }));
  return style === "json" ? toJson(records) : toCsv(COLUMNS, records);
}

function numbersOf(args: Arguments, flag: string): number[] {
  return (args.all(flag) ?? []).flatMap((list) => list.split(",")).map((text) => {
    if (text.trim() !== "" && Number(text) >= 0) return Number(text);
    throw args.mistake(`--${flag} takes bounds such as 1e-2,1e-3,0, not "${text}"`);
  });
}

function tableOf(rows: BoundRow[]): string {
  const short = (size?: number): string => size ? size.toExponential(2) : String(size ?? "");
  return textTable(
    [">rel", ">abs", ">ratio", ">bits per value", ">worst error", ">PSNR (dB)", ">gradient error"],
    rows.map(({ bound, abs, ratio, bitsPerValue, maxAbs, psnr, gradientError }) => [
      bound.rel ? bound.rel.toExponential() : short(bound.rel),
      short(abs),
      ratio.toFixed(2),
      bitsPerValue.toFixed(3),
      short(maxAbs),
      decibelText(psnr),
      `${Number((100 * gradientError).toPrecision(3))}%`,
    ]),
  );
}
