// Chooses the floating lattice for values that have all their bits. Bit patterns are predicted badly
// across a power of two, and worse across zero, so its points are evenly spaced wherever they can be.

import type { FloatType } from "../../tensors/float_types.ts";
import { type FloatingLattice, MOST_KEPT_BITS } from "./lattice.ts";
import { binadeOf, quantile, type Sample, significantBits } from "./sample.ts";

/** Tuned: a typical difference between neighbours is this many bits of an index. The rest is noise. */
const DIFFERENCE_BITS = 13;
/** Tuned: fewer bits than this are not worth leaving out. */
const FEWEST_DROPPED = 4;
/** Tuned: magnitudes that span more binades than this are better predicted by their logarithms. */
const WIDEST_EVEN = 16;
/** The even points end this many binades above most magnitudes, whatever spikes lie beyond. */
const HEADROOM = 8;

/** The lattice for a field of `type`. Its sample must have two distinct values. */
export function chooseFloating(type: FloatType, sample: Sample): FloatingLattice {
  const magnitudes = sample.distinct.filter((value) => value !== sample.common).map(Math.abs)
    .sort();
  const [least, low, middle, high, top] = [0, 0.1, 0.5, 0.9, 1]
    .map((share) => binadeOf(type, quantile(magnitudes, share)));
  const even = high - low <= WIDEST_EVEN;
  const knee = even ? Math.min(top, high + HEADROOM) : Math.max(least, low - 2 * WIDEST_EVEN);
  const difference = quantile(sample.differences, 0.5) ?? 0;
  const wanted = Math.max((even ? knee : middle) - binadeOf(type, difference), 0) + DIFFERENCE_BITS;
  const present = significantBits(sample);
  // An index has 31 bits, and must reach a few binades beyond the sample.
  const room = Math.min(
    30 - Math.ceil(Math.log2(Math.min(top, high + 64) - knee + 4)),
    MOST_KEPT_BITS,
  );
  const keptBits = Math.min(wanted > present - FEWEST_DROPPED ? present : wanted, room);
  return { kind: "floating", keptBits, knee };
}
