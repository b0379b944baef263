// What runs in the browser: fewbits on its GPU beside fewbits on its CPU, and its WGSL compiler.

import type * as Fewbits from "../../mod.ts";
import { gaussian } from "../../tests/support/inputs.ts";

/** The WGSL of kernels, by their labels. */
export type Sources = Record<string, string>;

type Call<Result> = (device: Fewbits.Device) => Promise<Result>;

/** One of each way to encode and to multiply. */
const FORMATS = ["q4_0", "q4_1", "nf4:doubleQuant", "int4:symmetric=false"];
/** One of each kernel: a vector, a small batch, and tiles. */
const SAMPLES = [1, 3, 40];
/** The relative L2 error of a product of a few hundred terms. */
const PRODUCT_BUDGET = 1e-6;

function matrix(rows: number, cols: number): Fewbits.Tensor {
  return { data: gaussian(rows * cols, rows), shape: [rows, cols] };
}

/** Waves with a little noise, a gap and a fill value. */
function field(Type: new (values: Float32Array) => Fewbits.FloatArray): Fewbits.Tensor {
  const data = new Type(gaussian(6000).map((noise, i) => Math.sin(i % 100 / 9) + noise / 50));
  return { data: data.fill(NaN, 50, 60).fill(-999, 700, 900), shape: [60, 100], fillValue: -999 };
}

/** Text that is equal only for results with equal bytes. */
function fingerprint(result: unknown): string {
  return JSON.stringify(result, (_, value) => {
    if (!ArrayBuffer.isView(value)) return value;
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength).join();
  });
}

/** Checks that workers take on a large field, and give its values back. */
async function checkWorkers({ compress, decompress }: typeof Fewbits): Promise<void> {
  let answers = 0;
  Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 });
  globalThis.Worker = class extends Worker {
    constructor(url: string | URL, options?: WorkerOptions) {
      super(url, options);
      this.addEventListener("message", () => answers++);
    }
  };
  const data = new Float32Array(2 ** 22).map((_, i) => i % 1000);
  const stream = await compress(data, { abs: 0.5, device: "cpu" });
  const back = await decompress(stream, { device: "cpu" });
  if (answers === 0) throw new Error("No worker answered");
  if (data.some((value, i) => value !== back.data[i])) throw new Error("Workers changed a value");
  console.log(`workers: ${answers} answers`);
}

/** Compares the GPU's results with the CPU's, and returns the kernels that this took. */
export async function compareWithCpu(
  fewbits: typeof Fewbits,
  modes: readonly Fewbits.CompressMode[],
): Promise<Sources> {
  const gpu = await fewbits.defaultDevice();
  if (gpu === "cpu") throw new Error("The browser has no WebGPU adapter");
  const sources: Sources = {};
  const createShaderModule = gpu.createShaderModule.bind(gpu);
  gpu.createShaderModule = (descriptor) => {
    sources[descriptor.label!] = descriptor.code;
    return createShaderModule(descriptor);
  };

  async function same<Result>(what: string, call: Call<Result>): Promise<Result> {
    const [found, expected] = [await call(gpu), await call("cpu")];
    if (fingerprint(found) !== fingerprint(expected)) throw new Error(`${what} differs on the GPU`);
    console.log(`${what}: the CPU's bytes`);
    return expected;
  }

  async function close(what: string, call: Call<Fewbits.Tensor>): Promise<void> {
    const { sqnr } = await fewbits.compare(await call("cpu"), await call(gpu), { device: "cpu" });
    const error = 10 ** (-sqnr / 20);
    if (!(error < PRODUCT_BUDGET)) throw new Error(`${what} is off by ${error} on the GPU`);
    console.log(`${what}: off by ${error.toExponential(1)}`);
  }

  const weights = matrix(45, 512);
  for (const format of FORMATS) {
    const q = await same(format, (device) => fewbits.quantize(weights, format, { device }));
    await same(`${format} dequantized`, (device) => fewbits.dequantize(q, { device }));
    for (const samples of SAMPLES) {
      const product: Call<Fewbits.Tensor> = (device) =>
        fewbits.gemm(q, matrix(samples, 512), { device, alpha: 2, bias: gaussian(45) });
      await close(`${format} times ${samples}`, product);
    }
  }

  await close("a replay", async (device) => {
    using q = await fewbits.quantize(weights, "q4_0", { device, resident: true });
    using product = fewbits.replayable((x) => fewbits.gemv(q, x), { device });
    (await product(new Float32Array(512))).dispose();
    using y = await product(gaussian(512));
    return await fewbits.download(y);
  });

  const fields: [Fewbits.Tensor, Fewbits.BoundOptions][] = [
    [field(Float16Array), { pointwiseRel: 0.01 }],
    [field(Float32Array), { rel: 1e-3 }],
    [field(Float64Array), { abs: 1e-12 }],
    [field(Float32Array), { abs: 0 }],
  ];
  for (const [values, bound] of fields) {
    const name = `${values.data.constructor.name} at ${Object.keys(bound)}`;
    for (const mode of modes) {
      const compress: Call<Uint8Array> = (device) =>
        fewbits.compress(values, { ...bound, mode, device });
      const stream = await same(`${name}, ${mode}`, compress);
      await same(`${name}, ${mode}, decoded`, (device) => fewbits.decompress(stream, { device }));
    }
  }

  await checkWorkers(fewbits);

  const [values, bound] = fields[1];
  await same("prequantize", (device) => fewbits.prequantize(values, { ...bound, device }));
  for (const blockSize of [16, 5]) {
    const encode: Call<Fewbits.DualQuantized> = (device) =>
      fewbits.dualQuantize(values, { ...bound, blockSize, device });
    const dual = await same(`dualQuantize in blocks of ${blockSize}`, encode);
    await same("dualDequantize", (device) => fewbits.dualDequantize(dual, { device }));
  }
  return sources;
}

/** The errors that the browser's compiler finds in `sources`. */
export async function compileErrors(sources: Sources): Promise<string[]> {
  const device = await (await navigator.gpu.requestAdapter())!.requestDevice();
  const errors: string[] = [];
  for (const [label, code] of Object.entries(sources)) {
    const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
    for (const { message, lineNum } of messages.filter(({ type }) => type === "error")) {
      errors.push(`${label}\n  ${code.split("\n")[lineNum - 1]?.trim()}\n  ${message}`);
    }
  }
  return errors;
}
