// Times matrix products on ggml's Vulkan back end, the peer in the benchmarks.
//
// A pass is one graph, long enough that starting it and waiting for it cost nothing per product.
// ggml puts a barrier only between nodes whose memory overlaps, so independent products may run at
// the same time, as fewbits' may. Where it rounds activations to 8 bits, it reuses them while the
// activations stay the same.

import { byteLength } from "./ggml.ts";
import { ggmlLibrary, ggmlType } from "./ggml_library.ts";

const ggml = Deno.dlopen(ggmlLibrary("base"), {
  ggml_init: { parameters: [{ struct: ["usize", "pointer", "bool"] }], result: "pointer" },
  ggml_free: { parameters: ["pointer"], result: "void" },
  ggml_tensor_overhead: { parameters: [], result: "usize" },
  ggml_graph_overhead_custom: { parameters: ["usize", "bool"], result: "usize" },
  ggml_new_tensor_2d: { parameters: ["pointer", "i32", "i64", "i64"], result: "pointer" },
  ggml_mul_mat: { parameters: ["pointer", "pointer", "pointer"], result: "pointer" },
  ggml_new_graph_custom: { parameters: ["pointer", "usize", "bool"], result: "pointer" },
  ggml_build_forward_expand: { parameters: ["pointer", "pointer"], result: "void" },
  ggml_graph_add_node: { parameters: ["pointer", "pointer"], result: "void" },
  ggml_backend_supports_op: { parameters: ["pointer", "pointer"], result: "bool" },
  ggml_backend_alloc_ctx_tensors: { parameters: ["pointer", "pointer"], result: "pointer" },
  ggml_backend_buffer_free: { parameters: ["pointer"], result: "void" },
  ggml_backend_tensor_set: { parameters: ["pointer", "buffer", "usize", "usize"], result: "void" },
  ggml_backend_tensor_get: { parameters: ["pointer", "buffer", "usize", "usize"], result: "void" },
  ggml_backend_tensor_copy: { parameters: ["pointer", "pointer"], result: "void" },
  ggml_backend_graph_compute: { parameters: ["pointer", "pointer"], result: "i32" },
  ggml_backend_free: { parameters: ["pointer"], result: "void" },
}).symbols;

const vulkan = Deno.dlopen(ggmlLibrary("vulkan"), {
  ggml_backend_vk_get_device_count: { parameters: [], result: "i32" },
  ggml_backend_vk_init: { parameters: ["usize"], result: "pointer" },
}).symbols;

/** One product of a graph. */
export interface Product {
  /** ggml's bytes. Products that share them still get a copy each, so that no cache holds them. */
  weights: Uint8Array;
  rows: number;
  cols: number;
  /** The earlier product whose result it takes. Default: it takes the graph's activations. */
  input?: number;
}

/** The work to time. One run of all its products is a lap. */
export interface Graph {
  /** The name of the weights' format. */
  format: string;
  products: readonly Product[];
  /** `[n, cols]` values, for the first product's `cols`. */
  activations: Float32Array;
}

/** How long to measure. */
export interface Schedule {
  /** Milliseconds of load before timing, which raise the GPU's clock. Default 3,000. */
  warmUpMs?: number;
  /** The length that one timed pass aims for, in milliseconds. Default 100. */
  passMs?: number;
  /** How many passes to take the median of. Default 5. */
  passes?: number;
}

/** A measurement, and the result that was timed. */
export interface Timing {
  /** Wall time for one lap. */
  seconds: number;
  /** `[n, rows]`: the last product's result. */
  output: Float32Array;
}

/** The most products in one graph; ggml keeps a descriptor set for each. */
const MAX_NODES = 32_768;

/** Times a graph on ggml's first Vulkan device, unless that cannot multiply by the format. */
export function timeGgmlVulkan(graph: Graph, schedule: Schedule = {}): Timing | undefined {
  const { format, products, activations } = graph;
  checkSizes(graph);
  const batch = activations.length / products[0].cols;

  using cleanup = new DisposableStack();
  const backend = cleanup.adopt(openBackend(), ggml.ggml_backend_free);
  const contextBytes = ggml.ggml_tensor_overhead() * BigInt(2 * products.length + 1);
  const context = cleanup.adopt(newContext(contextBytes), ggml.ggml_free);
  const newMatrix = (name: string, rows: number, cols: number) =>
    ggml.ggml_new_tensor_2d(context, ggmlType(name), BigInt(cols), BigInt(rows));

  const x = newMatrix("f32", batch, products[0].cols);
  const matrices = products.map(({ rows, cols }) => newMatrix(format, rows, cols));
  const lap: Deno.PointerValue[] = [];
  for (const [i, { input }] of products.entries()) {
    lap.push(ggml.ggml_mul_mat(context, matrices[i], input === undefined ? x : lap[input]));
    if (!ggml.ggml_backend_supports_op(backend, lap[i])) return undefined;
  }

  const memory = ggml.ggml_backend_alloc_ctx_tensors(context, backend);
  if (!memory) throw new RangeError("Cannot time ggml: the weights do not fit on the device");
  cleanup.adopt(memory, ggml.ggml_backend_buffer_free);
  write(x, activations);
  for (const [i, { weights }] of products.entries()) {
    const first = products.findIndex((each) => each.weights === weights);
    if (first < i) ggml.ggml_backend_tensor_copy(matrices[first], matrices[i]);
    else write(matrices[i], weights);
  }

  const seconds = millisecondsPerLap(backend, lap, schedule) / 1000;
  const output = new Float32Array(batch * products.at(-1)!.rows);
  ggml.ggml_backend_tensor_get(lap.at(-1)!, output, 0n, BigInt(output.byteLength));
  return { seconds, output };
}

function checkSizes({ format, products, activations }: Graph): void {
  const refuse = (cause: string) => new RangeError(`Cannot time ggml: ${cause}`);
  if (activations.length % products[0].cols !== 0) {
    throw refuse(`${activations.length} activations are not rows of ${products[0].cols}`);
  }
  for (const { weights, rows, cols, input } of products) {
    if (weights.length !== rows * byteLength(format, cols)) {
      throw refuse(`${weights.length} bytes are not ${rows}×${cols} ${format} weights`);
    }
    const given = input === undefined ? products[0].cols : products[input].rows;
    if (given !== cols) throw refuse(`${rows}×${cols} weights cannot take ${given} activations`);
  }
}

function openBackend(): Deno.PointerValue {
  if (vulkan.ggml_backend_vk_get_device_count() === 0) {
    throw new Error(
      "Cannot time ggml: it found no Vulkan GPU. " +
        "Set GGML_VK_VISIBLE_DEVICES=0 to let it use a software adapter",
    );
  }
  return vulkan.ggml_backend_vk_init(0n);
}

/** A context that describes tensors and graphs, and leaves their data to the back end. */
function newContext(bytes: bigint): Deno.PointerValue {
  const [ownMemory, noTensorData] = [0n, 1n];
  return ggml.ggml_init(BigUint64Array.of(bytes, ownMemory, noTensorData));
}

function write(tensor: Deno.PointerValue, data: ArrayBufferView): void {
  ggml.ggml_backend_tensor_set(tensor, data as BufferSource, 0n, BigInt(data.byteLength));
}

/** Warms up while fitting the number of laps to `passMs`, then takes the median pass. */
function millisecondsPerLap(
  backend: Deno.PointerValue,
  lap: Deno.PointerValue[],
  { warmUpMs = 3000, passMs = 100, passes = 5 }: Schedule,
): number {
  const maxLaps = Math.ceil(MAX_NODES / lap.length);
  timePass(backend, lap, 1); // Compiles the pipelines.

  let laps = 1;
  const warmAt = performance.now() + warmUpMs;
  do {
    laps = Math.min(maxLaps, Math.ceil(laps * passMs / timePass(backend, lap, laps)));
  } while (performance.now() < warmAt);

  const times = Float64Array.from({ length: passes }, () => timePass(backend, lap, laps));
  return times.sort()[passes >> 1] / laps;
}

/** The milliseconds that one graph of `laps` laps takes. A chain starts afresh on each lap. */
function timePass(backend: Deno.PointerValue, lap: Deno.PointerValue[], laps: number): number {
  // The weights and activations count against the graph's capacity too.
  const capacity = BigInt((laps + 1) * lap.length + 1);
  using cleanup = new DisposableStack();
  const contextBytes = ggml.ggml_graph_overhead_custom(capacity, false);
  const context = cleanup.adopt(newContext(contextBytes), ggml.ggml_free);
  const graph = ggml.ggml_new_graph_custom(context, capacity, false);
  for (const node of lap) ggml.ggml_build_forward_expand(graph, node);
  for (let i = 1; i < laps; i++) {
    for (const node of lap) ggml.ggml_graph_add_node(graph, node);
  }

  const start = performance.now();
  const status = ggml.ggml_backend_graph_compute(backend, graph);
  if (status !== 0) throw new Error(`Cannot time ggml: its graph ended with status ${status}`);
  return performance.now() - start;
}
