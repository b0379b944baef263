// The wavelet coder. A chunk becomes three arrays: its mask, its quantized coefficients, and the
// corrections that bring each estimate within the tolerance. shaders/bounded/smooth/arrays.wgsl is
// the twin of the steps between them.
//
// A packet is each lane's code after its length, which takes 7 bits a byte, lowest first.

#include "infill.h"
#include "lanes.h"
#include "wavelet.h"

/**
 * A chunk and its field's settings and limits, as `planOf` in src/bounded/smooth/on_cpu.ts lays
 * them out.
 */
typedef struct {
  Quad extents;
  i32 lowest, highest, centre, tolerance, zeroBelow;
  i32 splitCount;
  Split splits[];
} Plan;

/** How its numbers are coded. */
typedef struct {
  /** The index of the first kind of hole. */
  i32 hole;
  i32 step, rounding, lanes, laneBytes;
} Coding;

INLINE bool inRange(Plan plan, i32 index) {
  return (index >= plan.lowest) & (index <= plan.highest);
}

/** `magnitude` with the sign of `number`. */
INLINE i32 signedAs(i32 number, i32 magnitude) {
  return (magnitude ^ number >> 31) - (number >> 31);
}

/** An array for the lanes. */
static i32 *newArray(const Plan *plan) {
  return RESERVE(i32, volumeOf(plan->extents) + GROUP);
}

/** The coefficients of the indexes less the centre, with an infill for those out of the range. */
static void toCoefficients(const Plan *plan, const i32 *restrict indexes, i32 *restrict samples) {
  Plan own = *plan;
  for (i32 i = 0; i < volumeOf(own.extents); i++) {
    samples[i] = inRange(own, indexes[i]) ? indexes[i] - own.centre : NO_SAMPLE;
  }
  infill(samples, own.extents);
  transform(samples, own.extents, plan->splits, own.splitCount, false);
}

/** Turns quantized coefficients into the indexes that they alone give, in place. */
HOT void toEstimates(const Plan *plan, i32 step, i32 *numbers) {
  Plan own = *plan;
  for (i32 i = 0; i < volumeOf(own.extents); i++) numbers[i] *= step;
  transform(numbers, own.extents, plan->splits, own.splitCount, true);
  for (i32 i = 0; i < volumeOf(own.extents); i++) {
    i32 index = numbers[i] + own.centre;
    numbers[i] = index < own.lowest + own.zeroBelow ? own.lowest : MIN(index, own.highest);
  }
}

/**
 * Finds the kind of each hole, counting from 1. It fails if another index lies out of the range.
 */
HOT bool findMask(Plan plan, i32 hole, const i32 *restrict indexes, i32 *restrict mask) {
  u32 highest = 0;
  for (i32 i = 0; i < volumeOf(plan.extents); i++) {
    u32 kind = inRange(plan, indexes[i]) ? 0 : MIN((u32)(indexes[i] - hole), (u32)HOLE_KINDS) + 1;
    highest = MAX(highest, kind);
    mask[i] = kind;
  }
  return highest <= HOLE_KINDS;
}

/** XORs each entry with the one above, then with the one a layer back, so only edges are left. */
HOT void toChanges(i32 *mask, Quad extents) {
  i32 width = extents.along[X], layer = extents.along[2] * width, count = volumeOf(extents);
  for (i32 start = 0; start < count; start += layer) {
    for (i32 at = start + layer - 1; at >= start + width; at--) mask[at] ^= mask[at - width];
  }
  for (i32 at = count - 1; at >= layer; at--) mask[at] ^= mask[at - layer];
}

/** Undoes `toChanges`. */
HOT void fromChanges(i32 *mask, Quad extents) {
  i32 width = extents.along[X], layer = extents.along[2] * width, count = volumeOf(extents);
  for (i32 at = layer; at < count; at++) mask[at] ^= mask[at - layer];
  for (i32 start = 0; start < count; start += layer) {
    for (i32 at = start + width; at < start + layer; at++) mask[at] ^= mask[at - width];
  }
}

/** Turns coefficients into whole steps, in place. */
HOT void quantize(Coding coding, i32 *coefficients, i32 count) {
  for (i32 i = 0; i < count; i++) {
    u32 magnitude = ABS(coefficients[i]) + coding.rounding;
    coefficients[i] = signedAs(coefficients[i], magnitude / coding.step);
  }
}

/** Turns estimates into their corrections, in place. This is what keeps the bound. */
HOT void toCorrections(Plan plan, const i32 *restrict indexes, i32 *restrict estimates) {
  for (i32 i = 0; i < volumeOf(plan.extents); i++) {
    i32 miss = inRange(plan, indexes[i]) ? indexes[i] - estimates[i] : 0;
    // A zero is taken to zero or below, from where clamping brings it back exactly.
    i32 excess = ABS(miss) - (plan.zeroBelow > 0 && indexes[i] == 0 ? 0 : plan.tolerance);
    estimates[i] =
      excess > 0 ? signedAs(miss, (excess + 2 * plan.tolerance) / (2 * plan.tolerance + 1)) : 0;
  }
}

/**
 * The packet for a chunk. There is none, −1, if it has an unusual NaN or a lane outgrows its room.
 */
EXPORT i32 encodeSmooth(const Plan *plan, const Coding *coding, const i32 *indexes, u8 *packet) {
  i32 count = volumeOf(plan->extents), lanes = coding->lanes;
  i32 *numbers = newArray(plan), *roughness = newArray(plan);
  BitCoder *coders = RESERVE(BitCoder, lanes);
  for (i32 n = 0; n < lanes; n++) coders[n] = bitEncoder(coding->laneBytes);

  if (!findMask(*plan, coding->hole, indexes, numbers)) return -1;
  if (hasAny(numbers, count)) toChanges(numbers, plan->extents);
  passLanes(false, numbers, roughness, plan->extents, coders, lanes);
  toCoefficients(plan, indexes, numbers);
  quantize(*coding, numbers, count);
  passLanes(false, numbers, roughness, plan->extents, coders, lanes);
  toEstimates(plan, coding->step, numbers);
  toCorrections(*plan, indexes, numbers);
  passLanes(false, numbers, roughness, plan->extents, coders, lanes);

  i32 at = 0;
  for (i32 n = 0; n < lanes; n++) {
    i32 length = finishCode(coders + n), rest = length;
    if (length < 0) return -1;
    for (; rest > 127; rest >>= 7) packet[at++] = rest | 128;
    packet[at++] = rest;
    __builtin_memcpy(packet + at, coders[n].code, length);
    at += length;
  }
  while (at % 4) packet[at++] = 0;
  return at;
}

static BitCoder *decodersOf(const u8 *packet, i32 bytes, i32 lanes) {
  BitCoder *coders = RESERVE(BitCoder, lanes);
  for (i32 n = 0, at = 0; n < lanes; n++) {
    i32 length = 0;
    for (i32 shift = 0, byte = 128; byte > 127 && shift < 21 && at < bytes; shift += 7) {
      byte = packet[at++];
      length |= (byte & 127) << shift;
    }
    length = MIN(length, bytes - at);
    coders[n] = bitDecoder(packet + at, length);
    at += length;
  }
  return coders;
}

/** The indexes in a packet of so many `bytes`. Whatever it lacks counts as zeros. */
EXPORT u32
decodeSmooth(const Plan *plan, const Coding *coding, const u8 *packet, i32 bytes, i32 *indexes) {
  Plan own = *plan;
  i32 count = volumeOf(own.extents), hole = coding->hole;
  BitCoder *coders = decodersOf(packet, bytes, coding->lanes);
  i32 *roughness = newArray(plan), *mask = newArray(plan), *corrections = newArray(plan);
  i32 *arrays[] = {mask, indexes, corrections};
  for (i32 n = 0; n < 3; n++) {
    passLanes(
      true, __builtin_memset(arrays[n], 0, 4 * count), roughness, own.extents, coders, coding->lanes
    );
  }
  if (hasAny(mask, count)) fromChanges(mask, own.extents);
  toEstimates(plan, coding->step, indexes);
  for (i32 i = 0; i < count; i++) {
    i32 index = indexes[i] + corrections[i] * (2 * own.tolerance + 1);
    indexes[i] = mask[i] ? hole + mask[i] - 1 : MIN(MAX(index, own.lowest), own.highest);
  }
  return 4 * count;
}

/** For fitting: how many coefficients of a chunk have a magnitude in each eighth of an octave. */
EXPORT u32 countMagnitudes(const Plan *plan, const i32 *indexes, u32 *counts) {
  i32 *coefficients = newArray(plan);
  toCoefficients(plan, indexes, coefficients);
  __builtin_memset(counts, 0, 4 * 8 * 32);
  for (i32 i = 0; i < volumeOf(plan->extents); i++) {
    u32 magnitude = ABS(coefficients[i]) | 1, zeros = __builtin_clz(magnitude);
    counts[8 * (31 - zeros) + (magnitude << zeros >> 28 & 7)]++;
  }
  return 4 * 8 * 32;
}
