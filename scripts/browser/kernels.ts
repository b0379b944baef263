// Collects the WGSL that a real GPU would get, from calls on a device whose kernels do nothing.
//
// To cover a new kernel, add a call that dispatches it. A call that needs its kernels' results in
// order to go on belongs in page.ts, which runs them.

import {
  compare,
  dequantize,
  formatNames,
  gemm,
  quantize,
  type Tensor,
  upload,
} from "../../mod.ts";
import { adopt } from "../../src/gpu/adapters.ts";
import { SHADERS } from "../../src/gpu/shaders.generated.ts";
import { Stopwatch } from "../../src/metrics/timing/stopwatch.ts";
import { convertModel, evaluateModel, makeImatrix } from "../../src/model/mod.ts";
import { writeTinyModel } from "../../tests/model/tiny_model.ts";
import { gaussian, importance } from "../../tests/support/inputs.ts";
import type { Sources } from "./page.ts";

const FORMATS = [...formatNames, "nf4:doubleQuant", "int4:symmetric=false"];

function matrix(rows: number, cols: number): Tensor {
  return { data: gaussian(rows * cols), shape: [rows, cols] };
}

async function useFormats(device: GPUDevice): Promise<void> {
  const weights = matrix(32, 512);
  for (const format of FORMATS) {
    using q = await quantize(weights, format, { device, resident: true });
    await quantize(weights, format, { device, effort: "best" });
    await quantize(weights, format, { device, importance: importance(512) });
    await dequantize(q, { resident: false });
    for (const samples of [1, 4, 40]) await gemm(q, matrix(samples, 512));
  }
  for (const format of ["nf4", "int4"]) {
    await quantize(weights, format, { device, rounding: "stochastic" });
  }
  for (const format of ["iq4_nl", "iq1_s", "int4"]) {
    await quantize(weights, format, { device, activations: matrix(320, 512) });
  }
}

/** The kernels for many samples, which take only work that is large enough. */
async function useBatches(device: GPUDevice): Promise<void> {
  using weights = await upload(matrix(8192, 1024), { device });
  using samples = await upload(matrix(256, 1024), { device });
  for (const format of ["q4_k", "iq4_nl", "iq2_xs", "int4"]) {
    using q = await quantize(weights, format, { importance: importance(1024) });
    for (const allowInt8 of [false, true]) (await gemm(q, samples, { allowInt8 })).dispose();
    await gemm(q, matrix(4, 1024));
  }
}

/** `scaled` is only decoded. */
async function useScaled(device: GPUDevice): Promise<void> {
  const [scales, groups] = [new Float32Array(32 * 4), new Array<number>(512).fill(0)];
  const planes = { shape: [32, 512], data: new Uint8Array(32 * 256), scales, shifts: scales };
  for (const changes of [{}, { codes: "e2m1" }, { shift: "zero", groups }] as const) {
    const format = { name: "scaled", codes: "int4", shift: "offset" as const, ...changes };
    await dequantize({ format, ...planes }, { device });
    for (const samples of [1, 40]) {
      await gemm({ format, ...planes }, matrix(samples, 512), { device });
    }
  }
}

async function useTensors(device: GPUDevice): Promise<void> {
  using values = await upload(matrix(32, 33), { device });
  for (const output of ["f16", "bf16"] as const) {
    using narrow = await dequantize(values, { output });
    await compare(values, narrow);
  }
  using doubles = await upload(new Float64Array(32), { device });
  await dequantize(doubles, { resident: false });
  await Stopwatch.run({ device }, (watch) => watch.read());
}

async function useModels(device: GPUDevice): Promise<void> {
  await using cleanup = new AsyncDisposableStack();
  const folder = await Deno.makeTempDir();
  cleanup.defer(() => Deno.remove(folder, { recursive: true }));
  for (const name of ["llama", "gpt2"] as const) {
    const [source, output] = [`${folder}/${name}`, `${folder}/${name}.gguf`];
    await writeTinyModel(source, name, { layers: 1 });
    await convertModel(source, output, { mix: "q4_0", calibrate: true, tokens: 512, device });
    await makeImatrix(source, `${folder}/${name}.imatrix.gguf`, { tokens: 128, device });
    await evaluateModel(output, source, { text: "Few bits. ".repeat(400), tokens: 512, device });
  }
}

/** The kernels of every format, and of every operation that page.ts leaves out. */
export async function collectKernels(): Promise<Sources> {
  const device = await (await navigator.gpu.requestAdapter())!.requestDevice();
  await adopt(device, { hardware: true, packedDots: true });
  const idle = device.createShaderModule({ code: "@compute @workgroup_size(1) fn main() {}" });
  const sources: Sources = {};
  device.createShaderModule = ({ label, code }) => {
    sources[label!] = code;
    return idle;
  };
  for (const use of [useFormats, useBatches, useScaled, useTensors, useModels]) await use(device);
  return sources;
}

/** Each shader file's text, or its sections', by the names that include them. */
function sections(): Map<string, string> {
  return new Map(
    Object.entries(SHADERS).flatMap(([file, text]): [string, string][] => {
      const [, ...named] = text.split(/^\/\/ section /m);
      if (named.length === 0) return [[file, text]];
      return named.map((section) => [`${file}#${section.split("\n")[0]}`, section]);
    }),
  );
}

/** The shader files and sections that are in none of these kernels. */
export function unusedShaders(sources: Sources): string[] {
  const unused = sections();
  function use(name: string): void {
    for (const [each, text] of unused) {
      if (each !== name && !each.startsWith(`${name}#`)) continue;
      unused.delete(each);
      for (const [, included] of text.matchAll(/^\/\/ include (\S+)$/gm)) use(included);
    }
  }
  // A label names the kernel's files, with spaces between.
  for (const label of Object.keys(sources)) label.split(" ").forEach(use);
  return [...unused.keys()];
}
