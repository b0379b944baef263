// Rounds values so that shuffle and deflate make them small, and any reader takes them as they are.
//
// Shuffle gives each byte of a value a plane of its own. So a value is rounded at one of its bytes:
// those below become constants, and that byte takes as few evenly spread values as the bound
// allows. They are the same whatever the bytes above, which keeps its plane's alphabet small.

import type { Loss } from "../../dataset/types.ts";
import { elementSize, packAs, viewAs } from "../../elements.ts";
import { IEEE } from "../../hdf5/datatype.ts";
import { integerAt } from "../../hdf5/object_header.ts";

/** The points that magnitudes are rounded to: `offset + unit·n`, for `count` of every `period` n. */
interface Ruler {
  unit: number;
  period: number;
  count: number;
  offset: number;
  /** Where the next binade starts, in which the same low bytes are worth twice the `offset`. */
  end: number;
}

type Numbers = Float32Array | Float64Array | Int32Array;

/** Past this, a pointwise bound would let a value change its sign. */
const WIDEST_FRACTION = 0.99;

/** The bytes of values that are within `loss` of those in `bytes`. */
export function rounded(bytes: Uint8Array<ArrayBuffer>, loss: Loss): Uint8Array<ArrayBuffer> {
  const result = bytes.slice();
  const values = viewAs(result, loss.type) as Numbers;
  const abs = "abs" in loss.bound ? loss.bound.abs : 0;
  const fraction = "abs" in loss.bound ? 0 : Math.min(loss.bound.pointwiseRel, WIDEST_FRACTION);
  const fills = loss.fills.map(Number);
  const [least, greatest] = loss.validRange?.map(Number) ?? [-Infinity, Infinity];
  const isValid = (value: number): boolean => {
    for (let i = 0; i < fills.length; i++) if (value === fills[i]) return false;
    return value >= least && value <= greatest && Number.isFinite(value);
  };
  const rulerAt = rulers(loss, abs, fraction, lowBytesToShare(values, fills, abs));

  /** Stores a point for `value`. The type may not hold it, so it is judged as it was stored. */
  const fits = (i: number, point: number, value: number): boolean => {
    values[i] = point;
    return Math.abs(values[i] - value) <= abs + fraction * Math.abs(value) && isValid(values[i]);
  };
  const round = (i: number, value: number): void => {
    const [sign, magnitude] = [Math.sign(value), Math.abs(value)];
    if (magnitude <= abs && fits(i, 0, value)) return;
    const ruler = rulerAt(magnitude);
    const units = (magnitude - ruler.offset) / ruler.unit;
    const cell = Math.floor(units * ruler.count / ruler.period);
    const below = pointAt(ruler, Math.floor(cell * ruler.period / ruler.count));
    const above = pointAt(ruler, Math.floor((cell + 1) * ruler.period / ruler.count));
    const isBelowNearer = magnitude - below <= above - magnitude;
    const isDone = fits(i, sign * (isBelowNearer ? below : above), value) ||
      fits(i, sign * (isBelowNearer ? above : below), value) ||
      fits(i, least, value) || fits(i, greatest, value) ||
      fits(i, sign * pointAt(ruler, Math.round(units)), value);
    if (!isDone) values[i] = value;
  };

  for (let i = 0, previous = NaN; i < values.length; i++) {
    const value = values[i];
    if (value === 0 || !isValid(value)) continue;
    // A repeat costs least.
    if (Math.abs(previous - value) <= abs + fraction * Math.abs(value)) values[i] = previous;
    else round(i, value);
    previous = values[i];
  }
  return result;
}

function pointAt({ unit, offset, end }: Ruler, n: number): number {
  return n * unit + (n * unit < end ? offset : 2 * offset);
}

/** The ruler for each magnitude. Integers have one, and floats one for each binade. */
function rulers(
  { type }: Loss,
  abs: number,
  fraction: number,
  model: number,
): (magnitude: number) => Ruler {
  const modelBytes = packAs(type, 1, () => model);
  /** For `bits` bits that count in steps of `spacing`, with points at most `width` apart. */
  const ruler = (spacing: number, bits: number, width: number): Ruler => {
    const byte = Math.max(0, Math.min(Math.floor(Math.log2(width / spacing) / 8), bits - 1 >> 3));
    const unit = spacing * 256 ** byte;
    const period = 2 ** Math.min(8, bits - 8 * byte);
    const count = Math.ceil(period / Math.max(Math.floor(width / unit), 1));
    const offset = spacing * integerAt(modelBytes, 0, byte);
    return { unit, period, count, offset, end: spacing * 2 ** (bits + 1) };
  };
  const float = IEEE.find(({ name }) => name === type);
  if (!float) {
    const only = ruler(1, 8 * elementSize(type), 2 * abs + 1);
    return () => only;
  }
  const leastBinade = 2 ** (2 - 2 ** (float.exponentBits - 1));
  const byExponent = new Array<Ruler>(2048);
  const view = new DataView(new ArrayBuffer(8));
  return (magnitude) => {
    // Points nearer to zero than the bound's width would be of no use.
    view.setFloat64(0, Math.max(magnitude, abs, leastBinade));
    const exponent = view.getUint16(0) >> 4;
    if (byExponent[exponent]) return byExponent[exponent];
    const [binade, bits] = [2 ** (exponent - 1023), float.mantissaBits];
    return byExponent[exponent] = ruler(binade / 2 ** bits, bits, 2 * (abs + fraction * binade));
  };
}

/**
 * Zeros and fills stay as they are, so rounded values borrow their constant bytes from whichever
 * interrupts them most often. Its edges then show in no plane of those bytes.
 */
function lowBytesToShare(values: Numbers, fills: readonly number[], abs: number): number {
  const models = [0, ...fills];
  const edges = models.map((model) => {
    const reach = model === 0 ? abs : 0;
    let [count, wasNear] = [0, false];
    for (let i = 0; i < values.length; i++) {
      const isNear = Math.abs(values[i] - model) <= reach;
      if (isNear !== wasNear) count++;
      wasNear = isNear;
    }
    return count;
  });
  return models[edges.indexOf(Math.max(...edges))];
}
