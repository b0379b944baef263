// Fields and checks that the tests of error-bounded compression share.

import assert from "node:assert/strict";
import { compress, decompress, inspect, prequantize } from "../../mod.ts";
import { bytesOf } from "../../src/base/arrays.ts";
import { Grid } from "../../src/bounded/grid.ts";
import { typeOf } from "../../src/tensors/float_types.ts";
import { countOf } from "../../src/tensors/shape.ts";
import { gaussian, randomBytes } from "../support/inputs.ts";

export const TYPES = [Float16Array, Float32Array, Float64Array];
/** The modes in which the grid alone decides what a value comes back as. */
export const MODES = ["fast", "small"];
/** The modes that may use the wavelet coder. */
export const SMOOTH_MODES = ["smooth", "best"];

/**
 * Smooth hills with a little noise, from about −1 to 1. It uses only exactly rounded arithmetic.
 */
export function hills(shape, { Type = Float32Array, seed = 1, noise = 0.004 } = {}) {
  const normal = gaussian(countOf(shape), seed);
  const data = Type.from(normal, (sample, at) => {
    let phase = 0;
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      phase += (at % shape[axis]) / (23 + 14 * axis);
      at = Math.floor(at / shape[axis]);
    }
    const t = phase % 2 - 1;
    return 4 * t * (1 - Math.abs(t)) + noise * sample;
  });
  return { data, shape };
}

/** `field` with `value` wherever it was above 0.5, which makes continents. */
export function withLand({ data, shape }, value) {
  return { data: data.map((x) => x > 0.5 ? value : x), shape };
}

/** `field` with `change` applied to each value. */
export function scaled({ data, shape }, change) {
  return { data: data.map(change), shape };
}

/** Values of uniformly random bits. */
export function rawBits(Type, count, seed) {
  return new Type(randomBytes(count * Type.BYTES_PER_ELEMENT, seed).buffer);
}

/** Each value with the two floats on either side of it. */
export function withNeighbours(values) {
  const type = typeOf(values);
  const all = new values.constructor(5 * values.length);
  const [from, to] = [type.patterns(values), type.patterns(all)];
  for (let i = 0; i < all.length; i++) {
    to.set(i, BigInt.asUintN(8 * type.bytes, from.get(Math.floor(i / 5)) + BigInt(i % 5 - 2)));
  }
  return all;
}

/**
 * Raw patterns, values at every scale near the bound's, the edges of cells, and the type's limits.
 */
export function hardValues(Type, abs, uniform) {
  const type = typeOf(new Type());
  const { spacing } = new Grid({ type, bound: abs });
  const scaled = () => (uniform() < 0.5 ? -1 : 1) * 2 ** (uniform() * (type.mantissaBits + 6) - 3);
  const limits = [0, -0, type.largest, -type.largest, type.valueOf(type.smallestNormal), NaN];
  return withNeighbours(Type.from([
    ...rawBits(Type, 60, 1e9 * uniform()),
    ...Array.from({ length: 60 }, () => abs * scaled()),
    ...Array.from({ length: 60 }, () => spacing * (Math.round(scaled()) + 0.5)),
    ...Array.from(
      { length: 12 },
      (_, i) => 2 ** (Math.floor(Math.log2(abs)) + type.mantissaBits - 8 + i),
    ),
    ...limits,
  ]));
}

export function assertSameBytes(actual, expected, what = "bytes") {
  const [a, b] = [bytesOf(actual), bytesOf(expected)];
  assert.equal(a.length, b.length, `${what}: lengths differ`);
  assert.equal(a.findIndex((byte, i) => byte !== b[i]), -1, `${what}: the first difference`);
}

/** The guarantee, judged in f64 with no slack. */
export function assertKeepsBound(given, back, { abs, pointwiseRel, fillValue }) {
  assert.equal(back.constructor, given.constructor);
  assert.equal(back.length, given.length);
  const fill = fillValue === undefined ? NaN : given.constructor.of(fillValue)[0];
  const [givenBytes, backBytes, size] = [bytesOf(given), bytesOf(back), given.BYTES_PER_ELEMENT];
  const untouched = (i) =>
    givenBytes.subarray(i * size, (i + 1) * size).every((byte, j) =>
      byte === backBytes[i * size + j]
    );
  const kept = (x, y, i) => {
    if (!Number.isFinite(x) || abs === 0 || pointwiseRel === 0) return untouched(i);
    if (x === fill || y === fill) return x === y;
    if (abs !== undefined) return Math.abs(x - y) <= abs;
    return x === 0
      ? untouched(i)
      : Math.sign(x) === Math.sign(y) && Math.abs(x - y) <= pointwiseRel * Math.abs(x);
  };
  const at = given.findIndex((x, i) => !kept(x, back[i], i));
  if (at < 0) return;
  assert.fail(
    `${given[at]} came back as ${back[at]} under ${JSON.stringify({ abs, pointwiseRel, fill })}`,
  );
}

/** What `prequantize` gives on the CPU, under the bound among the options of any call. */
export async function dryRun(field, { abs, rel, psnr, pointwiseRel, fillValue }) {
  const bound = { abs, rel, psnr, pointwiseRel, fillValue };
  return (await prequantize(field, { ...bound, device: "cpu" })).data;
}

/**
 * Compresses and decompresses on `device`, and checks all that is promised: the bound, the size,
 * the dry run, and that a GPU writes the CPU's bytes. Returns the stream.
 */
export async function assertRoundTrip(field, options, device) {
  const bytes = await compress(field, { ...options, device });
  const back = await decompress(bytes, { device });
  assert.deepEqual(back.shape, field.shape);
  assert(bytes.length <= 1.01 * field.data.byteLength + 256, `${bytes.length} bytes`);
  assertKeepsBound(field.data, back.data, { ...options, abs: options.abs ?? inspect(bytes).abs });
  const onCpu = { ...options, device: "cpu" };
  assertSameBytes(back.data, await dryRun(field, options), "the dry run");
  if (device !== "cpu") assertSameBytes(bytes, await compress(field, onCpu), "the CPU's stream");
  return bytes;
}
