// Multiplication, beside the read ceiling and ggml's Vulkan back end.

import { describeFormat } from "../mod.ts";
import {
  measureProduct,
  type Product,
  productError,
  type ProductSpeed,
} from "../src/metrics/timing/speed.ts";
import type { Bench } from "./bench.ts";
import type { timeGgmlVulkan } from "./peers/ggml_vulkan.ts";
import type { Row } from "./table.ts";

type Peer = typeof timeGgmlVulkan;

const ERROR_BUDGET = 1e-4;

async function loadPeer({ ggml, software }: Bench): Promise<Peer | undefined> {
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
  const { microseconds, output } = peer(
    { ...product, format: format.name, weights: weights.data, activations, copies },
    schedule,
  );
  return {
    microseconds,
    speedUp: microseconds / (1e6 * ours.seconds),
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
  const peer = await loadPeer(bench);
  for (const format of formats) {
    const product = { ...shape, format: describeFormat(format).format };
    const ours = await measureProduct(product, bench.schedule);
    if (!(ours.error < ERROR_BUDGET)) throw new Error(`${format} is off by ${ours.error}`);
    const theirs = peer ? timePeer(peer, bench, product, ours) : {};
    yield {
      format,
      "GPU µs": 1e6 * ours.seconds,
      "wall µs": 1e6 * ours.wallSeconds,
      ...samples > 32
        ? { "TFLOP/s": 2 * rows * cols * samples / ours.seconds / 1e12 }
        : { "% of ceiling": 100 * ours.bytes / ours.seconds / bench.ceiling },
      "error": ours.error,
      "ggml µs": theirs.microseconds,
      "speed-up": theirs.speedUp,
      "ggml error": theirs.error,
    };
  }
}
