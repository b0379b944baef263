// The demo's part on error-bounded compression.

import { compare, compress, decompress, inspect } from "../mod.ts";
import { loadField } from "./field.ts";

/** Compresses a real field under three bounds, and prints what that saves and what it costs. */
export async function demoField(): Promise<void> {
  const field = await loadField();
  const print = (...cells: string[]): void =>
    console.log(cells.map((cell) => cell.padStart(13)).join(""));
  console.log(
    `Sea surface temperature, ${
      field.shape.join("×")
    }, ${field.data.byteLength} bytes, with a land mask`,
  );
  print("bound, °C", "mode", "bytes", "ratio", "worst error");
  for (
    const [abs, mode] of [[0.01, "fast"], [0.01, "small"], [0.1, "small"], [0.5, "small"]] as const
  ) {
    const bytes = await compress(field, { abs, mode });
    const { maxAbs } = await compare(field, await decompress(bytes));
    print(`${abs}`, mode, `${bytes.length}`, inspect(bytes).ratio.toFixed(1), maxAbs.toFixed(5));
  }
}
