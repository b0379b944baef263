// Seeded inputs. They use only arithmetic that IEEE 754 fixes, so every machine makes the same
// bits, and the vectors in tests/vectors/ need not store them. Changing one means remaking those.

/** A stream of numbers, uniform in (0, 1): a Weyl sequence through an integer hash. */
export function uniformStream(seed: number): () => number {
  let state = mix(seed);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return (mix(state) + 0.5) / 2 ** 32;
  };
}

/** `count` values from the standard normal distribution. */
export function gaussian(count: number, seed = 1): Float32Array<ArrayBuffer> {
  return fill(count, normalStream(seed));
}

/** `count` values from Student's t distribution with three degrees of freedom. */
export function heavyTailed(count: number, seed = 2): Float32Array<ArrayBuffer> {
  const normal = normalStream(seed);
  return fill(count, () => {
    const [a, b, c] = [normal(), normal(), normal()];
    return normal() / Math.sqrt((a * a + b * b + c * c) / 3);
  });
}

/** One positive weight per column, a few of them far above the rest, as mean squares are. */
export function importance(cols: number, seed = 3): Float32Array<ArrayBuffer> {
  return heavyTailed(cols, seed).map((x) => 0.05 + x * x);
}

/** `count` uniformly random bytes. */
export function randomBytes(count: number, seed = 4): Uint8Array<ArrayBuffer> {
  const uniform = uniformStream(seed);
  return Uint8Array.from({ length: count }, () => 256 * uniform());
}

/** The length of each row of {@link edgeCases}: eight blocks of 32, or one of 256. */
export const EDGE_CASE_COLS = 256;

/** Gives value `i` of a row's `block`-th run of 32, from a fresh normal sample. */
type EdgeCase = (at: { i: number; block: number; normal: number }) => number;

const EDGE_CASES: Record<string, EdgeCase> = {
  "gaussian values": ({ normal }) => normal,
  "zeros": () => 0,
  "negative zeros": ({ i, block }) => block === 0 || (i + block) % 3 === 0 ? -0 : 0,
  "constants": ({ block }) => [1, -1, 0.1, -0.3, 7, -8, 127, 1e-3][block],
  "one value among zeros": ({ i, block, normal }) => i === (block * 31) % 35 ? normal : 0,
  "values of one sign": ({ block, normal }) => alternate(block) * (3 + Math.abs(normal)),
  "equal magnitudes of opposite sign": ({ i, block, normal }) =>
    i % 13 === 3 ? 5 * alternate(i + block) : normal,
  "ties between 16 signed levels": ties(-8, 8),
  "ties between 32 signed levels": ties(-16, 16),
  "ties between 255 signed levels": ties(-127, 127),
  "ties between 16 levels above a minimum": ties(0, 15),
  "ties between 32 levels above a minimum": ties(0, 31),
  "ties between f16 or bf16 neighbours": ({ i, block }) =>
    alternate(block >> 1) * (1 + (2 * i + 1) / (block % 2 ? 256 : 2048)),
  "bf16 values": ({ normal }) => roundToBf16(0.02 * normal),
  "f16 values": ({ normal }) => Math.f16round(0.02 * normal),
  "scales that are f16 subnormals": ({ block, normal }) => normal * 1e-3 / (1 << 2 * block),
  "values near 1e-19": ({ normal }) => normal * 1e-19,
  "values near 1e-37": ({ block, normal }) => normal * 1e-38 * (1 << block),
  "f32 subnormals": ({ block, normal }) => normal * 2e-39 / (1 << 2 * block),
  "large values that fit f16": ({ i, block, normal }) =>
    i === block ? 60_000 * alternate(block) : 10_000 * normal,
};

/** A matrix of the blocks that decide byte-for-byte agreement, one kind to a row. */
export function edgeCases(): { data: Float32Array<ArrayBuffer>; shape: [number, number] } {
  const cases = Object.values(EDGE_CASES);
  const data = gaussian(cases.length * EDGE_CASE_COLS, 5).map((normal, index) => {
    const [row, col] = [Math.floor(index / EDGE_CASE_COLS), index % EDGE_CASE_COLS];
    return cases[row]({ i: col % 32, block: col >> 5, normal });
  });
  return { data, shape: [cases.length, EDGE_CASE_COLS] };
}

/** The formats whose range is less than f16's by much, and the largest value of each. */
const LARGEST: Record<string, number> = { f8_e4m3: 448, nvfp4: 2688 };

/** A tensor with its values held within the range of a format. */
export function withinRange<T extends { data: Float32Array }>(format: string, tensor: T): T {
  const largest = LARGEST[format] ?? Infinity;
  return { ...tensor, data: tensor.data.map((x) => Math.max(Math.min(x, largest), -largest)) };
}

/**
 * Blocks that span `low` to `high` steps, with every other value halfway between two levels. Steps
 * that are powers of two give exact ties; under the others, each rounding on the way decides.
 */
function ties(low: number, high: number): EdgeCase {
  return ({ i, block }) => {
    const step = [1, -0.25, 3, 0.1, -0.7, 1 / 3, 0.013, -11.3][block];
    const level = i === 0 ? low : i === 1 ? high : low + (7 * i + block) % (high - low) + 0.5;
    return level * Math.fround(step);
  };
}

function alternate(index: number): number {
  return index % 2 ? -1 : 1;
}

function roundToBf16(value: number): number {
  const [bits] = new Uint32Array(Float32Array.of(value).buffer);
  return new Float32Array(Uint32Array.of((bits + 0x8000) & 0xffff0000).buffer)[0];
}

function fill(count: number, next: () => number): Float32Array<ArrayBuffer> {
  const values = new Float32Array(count);
  for (let i = 0; i < count; i++) values[i] = next();
  return values;
}

/** Normal samples by Marsaglia's polar method. */
function normalStream(seed: number): () => number {
  const uniform = uniformStream(seed);
  return () => {
    while (true) {
      const u = 2 * uniform() - 1;
      const v = 2 * uniform() - 1;
      const radius = u * u + v * v;
      if (radius < 1) return u * Math.sqrt(-2 * logBelowOne(radius) / radius);
    }
  };
}

/** The natural logarithm on (0, 1), by its series: `Math.log` may differ between engines. */
function logBelowOne(x: number): number {
  let doublings = 0;
  for (; x < Math.SQRT1_2; x *= 2) doublings++;
  const z = (x - 1) / (x + 1);
  let series = 0;
  for (let k = 11; k > 0; k -= 2) series = series * z * z + 1 / k;
  return 2 * z * series - doublings * Math.LN2;
}

/** MurmurHash3's 32-bit finalizer. */
function mix(x: number): number {
  x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
  return (x ^ (x >>> 16)) >>> 0;
}
