// The parts of the benchmark, each with the inputs that it takes unless a flag gives others.

import { formatNames } from "../mod.ts";
import type { Matrix } from "../src/formats/layout.ts";
import type { Bench, Part } from "./bench.ts";
import { compressTables } from "./compressing.ts";
import { cpuTables } from "./cpu.ts";
import type { Flags } from "./flags.ts";
import { hostTimeTables } from "./host.ts";
import { activationRows, batchRows, gemmRows, productRows } from "./products.ts";
import { hostRows, residentRows } from "./quantizing.ts";
import { gradientTables } from "./gradients.ts";
import { losslessTables } from "./lossless.ts";
import { ratioTables } from "./ratios.ts";
import type { Row, Table } from "./table.ts";
import { tokenTables } from "./token.ts";

/** A table with a row for each format. */
interface ByFormat {
  readonly title: string;
  readonly labelWidth?: number;
  readonly shape: Matrix;
  readonly formats: readonly string[];
  measure(bench: Bench, formats: readonly string[], shape: Matrix): AsyncIterable<Row>;
}

const TALL = { rows: 122753, cols: 2304 };
const SQUARE = { rows: 4096, cols: 4096 };

function byFormat(usual: ByFormat): Part {
  return (bench) => {
    const shape = bench.shape ?? (bench.software ? { rows: 1024, cols: 1024 } : usual.shape);
    return [{
      title: `${usual.title}, ${shape.rows}x${shape.cols}`,
      labelWidth: usual.labelWidth,
      rows: usual.measure(bench, bench.formats ?? usual.formats, shape),
    }];
  };
}

/** The parts by name. */
export const PARTS: Readonly<Record<string, Part>> = {
  token: tokenTables,
  host: hostTimeTables,
  gemv: byFormat({
    title: "gemv",
    shape: TALL,
    formats: formatNames,
    measure: productRows,
  }),
  chain: byFormat({
    title: "One link of a chain of gemv",
    shape: SQUARE,
    formats: formatNames,
    measure: (bench, formats, shape) => productRows(bench, formats, { ...shape, chain: true }),
  }),
  activations: byFormat({
    title: "gemv on activations of several kinds",
    labelWidth: 18,
    shape: TALL,
    formats: ["q4_k"],
    measure: activationRows,
  }),
  batch: byFormat({
    title: "gemm with batches of several sizes",
    shape: { rows: 14336, cols: 4096 },
    formats: ["q4_k"],
    measure: batchRows,
  }),
  gemm: byFormat({
    title: "gemm with as many rows of activations as of weights",
    shape: SQUARE,
    formats: ["q4_k", "int4"],
    measure: gemmRows,
  }),
  quantize: byFormat({
    title: "quantize, resident",
    shape: { rows: 32768, cols: 4096 },
    formats: [
      "q4_0",
      "q8_0",
      "nf4",
      "int4",
      "q2_k",
      "q3_k",
      "q4_k",
      "q5_k",
      "q6_k",
      "iq4_xs",
      "iq1_s",
      "iq2_xs",
      "iq3_s",
    ],
    measure: residentRows,
  }),
  transfer: byFormat({
    title: "quantize, typed array to bytes",
    shape: { rows: 61036, cols: 4096 },
    formats: ["q4_k"],
    measure: hostRows,
  }),
  compress: compressTables,
};

/** The parts that need no GPU. */
export const CPU_PARTS: Readonly<Record<string, (flags: Flags) => Table[]>> = {
  lossless: losslessTables,
  cpu: cpuTables,
  ratios: ratioTables,
  gradients: gradientTables,
};
