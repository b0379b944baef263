// The inputs of the streams in this folder, which pin version 1 of the format. Every later fewbits
// must decode them, so a stream is never replaced: running this file only adds those that are
// missing.

import { existsSync } from "node:fs";
import { compress, decompress } from "../../../mod.ts";
import { sha256 } from "../../support/vectors.ts";
import { hills, rawBits, withLand } from "../support.ts";

function scaled({ data, shape }, change) {
  return { data: data.map(change), shape };
}

export const CASES = {
  fast_f32_fill:
    () => [withLand(hills([50, 90]), -999), { rel: 1e-3, fillValue: -999, mode: "fast" }],
  fast_f64_lossless:
    () => [withLand(hills([300], { Type: Float64Array }), NaN), { abs: 0, mode: "fast" }],
  fast_f16_plain:
    () => [{ data: rawBits(Float16Array, 101), shape: [101] }, { abs: 0, mode: "fast" }],
  fast_f32_payload: () => {
    const { data, shape } = withLand(hills([300]), NaN);
    const bits = new Uint32Array(data.buffer).map((word, i) => isNaN(data[i]) ? 0x7fffffff : word);
    return [{ data: new Float32Array(bits.buffer), shape }, { abs: 0.01, mode: "fast" }];
  },
  small_f32_line: () => [hills([9001]), { psnr: 45 }],
  small_f32_plateau: () => [scaled(hills([60, 150]), (x) => Math.max(x, 0)), { abs: 1e-3 }],
  small_f32_volume: () => [withLand(hills([2, 5, 20, 50]), NaN), { rel: 1e-3 }],
  small_f32_chunks: () => [hills([3, 4200]), { abs: 0.02 }],
  small_f32_segments: () => [scaled(hills([600, 3]), (x) => 300 * x), { abs: 2e-4 }],
  small_f64_fine: () => [hills([20, 50], { Type: Float64Array, noise: 0 }), { abs: 1e-13 }],
  small_f16_pointwise: () => [hills([30, 60], { Type: Float16Array }), { pointwiseRel: 0.01 }],
};

export const pathOf = (name) => new URL(`${name}.fwb`, import.meta.url);

/** By case, the SHA-256 of the values that its stream decodes to. */
export const HASHES = new URL("hashes.json", import.meta.url);

if (import.meta.main) {
  const hashes = JSON.parse(Deno.readTextFileSync(HASHES));
  for (const [name, make] of Object.entries(CASES)) {
    if (existsSync(pathOf(name))) continue;
    const [field, options] = make();
    const bytes = await compress(field, { ...options, device: "cpu" });
    Deno.writeFileSync(pathOf(name), bytes);
    hashes[name] = await sha256((await decompress(bytes, { device: "cpu" })).data);
  }
  Deno.writeTextFileSync(HASHES, JSON.stringify(hashes, null, 2) + "\n");
}
