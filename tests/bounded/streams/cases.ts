// The inputs of the streams in this folder, which pin the format. Every later fewbits
// must decode them, so a stream is never replaced: running this file only adds those that are
// missing.

import { existsSync } from "node:fs";
import { compress, decompress } from "../../../mod.ts";
import { sha256 } from "../../support/vectors.ts";
import { hills, rawBits, scaled, withLand } from "../support.ts";

const LOSSLESS = { abs: 0, mode: "best" };

/** A field whose values are made from whole numbers. */
function whole(valueOf, Type = Float32Array) {
  return scaled(hills([30, 60], { Type }), (x, i) => valueOf(Math.round(1000 * x) + 0, i));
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
  smooth_f32_line: () => [hills([70001]), { psnr: 30, mode: "smooth" }],
  smooth_f32_zeros:
    () => [scaled(hills([60, 150]), (x) => Math.max(x, 0)), { abs: 0.01, mode: "smooth" }],
  smooth_f32_volume: () => [withLand(hills([3, 5, 20, 50]), NaN), { rel: 1e-2, mode: "smooth" }],
  smooth_f32_chunks: () => [hills([17000, 3], { noise: 0 }), { rel: 0.1, mode: "smooth" }],
  smooth_f32_lanes: () => [hills([5, 231, 233], { noise: 0 }), { rel: 0.1, mode: "smooth" }],
  smooth_f32_fine: () => [hills([200, 3], { noise: 0.3 }), { rel: 2e-5, mode: "smooth" }],
  smooth_f16_fill: () => [
    withLand(hills([30, 60], { Type: Float16Array }), -999),
    { rel: 0.05, fillValue: -999, mode: "smooth" },
  ],
  smooth_f64_offset: () => [
    scaled(hills([4, 20, 30], { Type: Float64Array }), (x) => 1000 + x),
    { abs: 0.003, mode: "smooth" },
  ],
  best_f32_clamped: () => [hills([30, 60]), { pointwiseRel: 0.2, mode: "best" }],
  best_f32_floating: () => [withLand(hills([20, 60], { noise: 1e-4 }), NaN), LOSSLESS],
  best_f64_floating:
    () => [scaled(hills([900], { Type: Float64Array }), (x) => Math.max(x, 0) ** 2), LOSSLESS],
  best_f32_decimals:
    () => [withLand(whole((k) => k / 1000), -999), { ...LOSSLESS, fillValue: -999 }],
  best_f32_unpacked: () => [whole((k) => Math.fround(k * Math.fround(0.0137)) + 0.375), LOSSLESS],
  best_f64_off_points:
    () => [whole((k, i) => (k + 5000) / 7 * (1 + i % 3 * 2 ** -52), Float64Array), LOSSLESS],
  best_f32_drifting:
    () => [whole((k, i) => Math.fround(280 + Math.floor(i / 600) / 7) + k / 512), LOSSLESS],
  best_f32_listed: () => [whole((k) => Math.round(k / 100) ** 3 / 7), LOSSLESS],
  best_f32_whole_cells: () => [whole((k, i) => k + i * i % 23), { abs: 1, mode: "best" }],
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
