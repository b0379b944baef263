// Multiplication, beside the read ceiling and ggml's Vulkan back end.

import { describeFormat } from "../mod.ts";
import {
  measureProduct,
  type Product,
  productError,
  type ProductSpeed,
} from "../src/metrics/timing/speed.ts";
import type { Matrix } from "../src/formats/layout.ts";
import { activationKinds } from "./activations.ts";
import type { Bench } from "./bench.ts";
import type { timeGgmlVulkan } from "./peers/ggml_vulkan.ts";
import type { Row } from "./table.ts";

type Peer = typeof timeGgmlVulkan;

const ERROR_BUDGET = { exact: 1e-4, int8: 1e-2 };
const BATCHES = [2, 4, 8, 16, 32, 64, 512];

/** ggml's Vulkan back end, unless it is unwanted or cannot be had. */
export async function loadPeer({ ggml, software }: Bench): Promise<Peer | undefined> {
  if (!ggml || software) return undefined;
  try {
    return (await import("./peers/ggml_vulkan.ts")).timeGgmlVulkan;
  } catch (error) {
    console.warn(`ggml is left out: ${(error as Error).message}`);
  }
}

function timePeer(peer: Peer, { schedule }: Bench, product: Product, ours: ProductSpeed): Row {
  const { format, blockSize, ggml } = describeFormat(product.format);
  if (!ggml || product.cols % +blockSize !== 0) return {};
  const { weights, activations, copies } = ours;
  const products = Array.from({ length: copies }, (_, i) => ({
    rows: product.rows,
    cols: product.cols,
    weights: weights.data,
    input: product.chain && i > 0 ? i - 1 : undefined,
  }));
  const timing = peer({ format: format.name, products, activations }, schedule);
  if (!timing) return {};
  const { seconds, output } = timing;
  return {
    microseconds: 1e6 * seconds / copies,
    speedUp: seconds / copies / ours.seconds,
    error: product.chain ? undefined : productError(weights, activations, output),
  };
}

/** A row for each format. Throws if a result is wrong. */
export async function* productRows(
  bench: Bench,
  formats: readonly string[],
  shape: Omit<Product, "format">,
): AsyncGenerator<Row> {
  const { rows, cols, samples = 1 } = shape;
  const budget = ERROR_BUDGET[shape.allowInt8 ? "int8" : "exact"];
  const peer = await loadPeer(bench);
  for (const format of formats) {
    const product = { ...shape, format: describeFormat(format).format };
    const ours = await measureProduct(product, bench.schedule);
    if (!(ours.error < budget)) throw new Error(`${format} is off by ${ours.error}`);
    const theirs = peer ? timePeer(peer, bench, product, ours) : {};
    yield {
      format,
      "GPU µs": 1e6 * ours.seconds,
      "wall µs": 1e6 * ours.wallSeconds,
      ...samples > 1
        ? { "TFLOP/s": 2 * rows * cols * samples / ours.seconds / 1e12 }
        : { "% of ceiling": 100 * ours.bytes / ours.seconds / bench.ceiling },
      "error": ours.error,
      "ggml µs": theirs.microseconds,
      "speed-up": theirs.speedUp,
      "ggml error": theirs.error,
    };
  }
}

/** A row for each format with exact activations, and one with those of 8 bits. */
export async function* gemmRows(
  bench: Bench,
  formats: readonly string[],
  shape: Matrix,
): AsyncGenerator<Row> {
  for (const allowInt8 of [false, true]) {
    const product = { ...shape, samples: shape.rows, allowInt8 };
    for await (const { format, ...row } of productRows(bench, formats, product)) {
      yield { format, allowInt8: allowInt8 ? "yes" : "no", ...row };
    }
  }
}

/** A row for each format and each size of batch. */
export async function* batchRows(
  bench: Bench,
  formats: readonly string[],
  shape: Matrix,
): AsyncGenerator<Row> {
  for (const samples of BATCHES) {
    for await (const { format, ...row } of productRows(bench, formats, { ...shape, samples })) {
      yield { format, samples: `${samples}`, ...row };
    }
  }
}

/** A row for each format and each kind of activations. */
export async function* activationRows(
  bench: Bench,
  formats: readonly string[],
  shape: Matrix,
): AsyncGenerator<Row> {
  for (const [kind, activations] of Object.entries(await activationKinds(bench, shape.cols))) {
    for await (const row of productRows(bench, formats, { ...shape, activations })) {
      yield { activations: kind, ...row };
    }
  }
}
