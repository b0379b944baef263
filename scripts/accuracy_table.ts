// Prints each format's SQNR at both efforts beside its owner's: the figures in docs/formats.md.
// ggml runs live. bitsandbytes' error is that of the default effort, whose codes are the same.

import {
  bitsPerWeight,
  dequantize,
  describeFormat,
  formatNames,
  quantize,
  type QuantizeOptions,
  type Tensor,
} from "../mod.ts";
import * as ggml from "../bench/peers/ggml.ts";
import { printTable, type Row } from "../bench/table.ts";
import { loadWeights } from "../examples/weights.ts";
import { equalImportance } from "../src/quantize/needs_importance.ts";
import { gaussian, heavyTailed, importance } from "../tests/support/inputs.ts";
import { squaredError } from "../tests/support/vectors.ts";

const real = await loadWeights();
const { shape, data: { length } } = real;
const SAMPLES: Record<string, Tensor<Float32Array>> = {
  "Gaussian": { data: gaussian(length), shape },
  "heavy-tailed": { data: heavyTailed(length), shape },
  "real": real,
};

async function* rows(formats: readonly string[], weights?: Float32Array): AsyncGenerator<Row> {
  for (const format of formats) {
    const row: Row = { format, bits: bitsPerWeight({ format, shape }).toFixed(2) };
    for (const [name, tensor] of Object.entries(SAMPLES)) {
      const signal = squaredError(tensor.data, new Float32Array(length), weights);
      const sqnr = (back: Float32Array): string =>
        (10 * Math.log10(signal / squaredError(tensor.data, back, weights))).toFixed(2);
      const ours = async (effort: QuantizeOptions["effort"]): Promise<string> =>
        sqnr(
          (await dequantize(await quantize(tensor, format, { effort, importance: weights }))).data,
        );
      const given = weights ?? equalImportance(format, shape); // ggml insists on some.
      const owner = describeFormat(format).ggml &&
        ggml.dequantize(format, ggml.quantize(format, tensor.data, shape[1], given), length);
      row[`${name}: ggml`] = owner && sqnr(owner);
      if (!weights) row[`${name}: default`] = await ours("default");
      row[`${name}: best`] = await ours("best");
    }
    yield row;
  }
}

const formats = Deno.args.length > 0
  ? Deno.args
  : formatNames.filter((name) => describeFormat(name).family !== "float");
await printTable({ title: "SQNR in dB", rows: rows(formats) });
await printTable({
  title: "Weighted SQNR in dB, given the importance",
  rows: rows(formats, importance(shape[1])),
});
