// Times the products of one token of a Llama, on the caller's clock.

import {
  describeFormat,
  download,
  gemv,
  type GpuTensor,
  quantize,
  replayable,
  upload,
} from "@fewbits/fewbits";
import { stopSignal } from "@fewbits/fewbits/notebook";

/** The sizes of a model. */
export interface Sizes {
  layers: number;
  width: number;
  keys: number;
  hidden: number;
  vocabulary: number;
}

/** A GPU that has idled while the weights were made needs this long to raise its clock. */
const WARM_UP_MS = 500;

type Layer = Record<"q" | "k" | "v" | "o" | "gate" | "up" | "down", GpuTensor>;

/** Attention and the norms are left out, since they read no weight matrix. */
async function token(layers: Layer[], head: GpuTensor, x: GpuTensor): Promise<GpuTensor> {
  using held = new DisposableStack();
  const times = async (weights: GpuTensor, input: GpuTensor): Promise<GpuTensor> =>
    held.use(await gemv(weights, input));
  for (const { q, k, v, o, gate, up, down } of layers) {
    const queries = await times(q, x);
    await times(k, x);
    await times(v, x);
    const attended = await times(o, queries);
    await times(up, attended);
    x = await times(down, await times(gate, attended));
  }
  return await gemv(head, x);
}

/** Random weights that keep the size of the activations. One row stands for all. */
async function randomMatrix(format: string, rows: number, cols: number): Promise<GpuTensor> {
  const values = new Float32Array(cols).map(() => (Math.random() - 0.5) * Math.sqrt(12 / cols));
  const importance = describeFormat(format).needsImportance ? values.map(() => 1) : undefined;
  const row = await quantize({ data: values, shape: [1, cols] }, format, {
    importance,
    device: "cpu",
  });
  const data = new Uint8Array(rows * row.data.length);
  for (let index = 0; index < rows; index++) data.set(row.data, index * row.data.length);
  return await upload({ ...row, data, shape: [rows, cols] }, { signal: stopSignal() });
}

/** The milliseconds of a token in a ggml format or f16: by plain calls, and replayed. */
export async function timeToken(
  format: string,
  { layers: depth, width, keys, hidden, vocabulary }: Sizes,
  tokens: number,
): Promise<{ format: string; plainMs: number; replayedMs: number }> {
  const signal = stopSignal();
  using held = new DisposableStack();
  const matrix = async (rows: number, cols = width): Promise<GpuTensor> =>
    held.use(await randomMatrix(format, rows, cols));
  const layers: Layer[] = [];
  while (layers.length < depth) {
    const [q, k, v, o] = await Array.fromAsync([width, keys, keys, width], (rows) => matrix(rows));
    const [gate, up] = [await matrix(hidden), await matrix(hidden)];
    layers.push({ q, k, v, o, gate, up, down: await matrix(width, hidden) });
    signal.throwIfAborted();
  }
  const head = await matrix(vocabulary);
  const x = held.use(await upload(new Float32Array(width).map(Math.random)));

  const plain = (x: GpuTensor): Promise<GpuTensor> => token(layers, head, x);
  const time = async (run: typeof plain): Promise<number> => {
    const finish = async (): Promise<unknown> => await download(held.use(await run(x)), { signal });
    const pass = async (): Promise<number> => {
      const start = performance.now();
      for (let count = 1; count < tokens; count++) (await run(x)).dispose();
      await finish();
      return performance.now() - start;
    };
    await finish(); // Compiles, or records.
    for (let spent = 0; spent < WARM_UP_MS;) spent += await pass();
    return await pass() / tokens;
  };
  const plainMs = await time(plain);
  return { format, plainMs, replayedMs: await time(held.use(replayable(plain))) };
}
