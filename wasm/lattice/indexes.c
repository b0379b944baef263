// Finds the point of a lattice for each value. Only an encoder does this.

#include "lattice.h"

/** As `indexesOf` in src/bounded/lattice/passes.ts lays it out. */
typedef struct {
  /** How far a value may lie from its point. It is infinite where remainders make up for that. */
  double reach;
  /** Values that are strays wherever they lie. */
  double fills[2];
} Demands;

/** Each sort of stray has an index of its own, so that its remainder repeats the last one's. */
enum : u32 { NAN_STRAY = 0x7fc00000, FILL_STRAY = 0x7f800000, OTHER_STRAY = 0xff800000 };

INLINE u32 floatingIndex(Type type, const Lattice *lattice, u64 bits) {
  u64 magnitude = bits & (type.sign - 1);
  i32 binade = MAX(magnitude >> type.mantissaBits, 1ull);
  u64 significand = magnitude - ((binade - 1ull) << type.mantissaBits);
  u64 cell = ((u64)MAX(binade - lattice->knee, 0) << lattice->keptBits) +
    (significand >> MIN(droppedBits(type, lattice, binade), 63));
  return cell < F32.infinity ? cell | (bits & type.sign ? F32.sign : 0) : OTHER_STRAY;
}

INLINE u32 listedIndex(const Lattice *lattice, double value) {
  i32 k = 0;
  for (i32 left = lattice->pointCount; left > 1; left -= left / 2) {
    k += lattice->points[k + left / 2] <= value ? left / 2 : 0;
  }
  return k;
}

INLINE u32 indexOf(Type type, const Lattice *lattice, const Demands *demands, u64 bits) {
  double value = numberOf(type, bits);
  if (value != value) return NAN_STRAY;
  if (value == demands->fills[0] || value == demands->fills[1]) return FILL_STRAY;
  if (__builtin_isinf(value)) return OTHER_STRAY;
  if (lattice->kind == FLOATING) return floatingIndex(type, lattice, bits);
  if (lattice->kind == LISTED) return listedIndex(lattice, value);
  double k = __builtin_floor((value * lattice->divisor - lattice->offset) / lattice->scale + 0.5);
  if (!(__builtin_fabs(k) < 1 << 30)) return OTHER_STRAY;
  if (!__builtin_isinf(demands->reach)) {
    double point = pointOf(type, lattice, k);
    if (__builtin_fabs(point - value) > demands->reach || point == demands->fills[0]) {
      return OTHER_STRAY;
    }
  }
  return patternOfRank(F32, (i32)k);
}

/** The index of each of `count` values. */
EXPORT u32 latticeIndexes(
  const Lattice *restrict lattice, const Demands *restrict demands, const u8 *values, i32 count,
  u32 *indexes
) {
  for (i32 i = 0; i < count; i++) {
    indexes[i] = lattice->valueBytes == 4
      ? indexOf(F32, lattice, demands, patternAt(F32, values, i))
      : indexOf(F64, lattice, demands, patternAt(F64, values, i));
  }
  return 4 * count;
}
