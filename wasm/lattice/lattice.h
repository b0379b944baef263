// The points of a lattice. src/bounded/lattice/lattice.ts says what each kind and setting means.

#pragma once

#include "../float_types.h"

enum { EVEN, LISTED, FLOATING };
enum { IN_F64, THEN_F32, IN_F32 };

/** As `tableOf` in src/bounded/lattice/passes.ts lays it out. */
typedef struct {
  i32 kind, valueBytes, arithmetic, drifts, keptBits, knee, pointCount, padding;
  double scale, offset, divisor;
  /** No point of an even lattice lies beyond these. */
  double lowest, highest;
  double points[];
} Lattice;

/** Indexes travel as the f32 patterns of their ranks. Those that are not finite mark strays. */
INLINE bool isStray(u32 index) {
  return (index & F32.infinity) == F32.infinity;
}

/** Point `k` of an even or a listed lattice. It is a number of `type`. */
INLINE double pointOf(Type type, const Lattice *lattice, i32 k) {
  if (lattice->kind == LISTED) return lattice->points[MIN((u32)k, lattice->pointCount - 1u)];
  double point = lattice->arithmetic == IN_F32
    ? (float)k * (float)lattice->scale + (float)lattice->offset
    : (k * lattice->scale + lattice->offset) / lattice->divisor;
  if (type.bytes == 4 || lattice->arithmetic == THEN_F32) point = (float)point;
  return point < lattice->lowest ? lattice->lowest
    : point <= lattice->highest  ? point
                                 : lattice->highest;
}

/** How many low bits of a significand in `binade` a floating lattice leaves out. */
INLINE i32 droppedBits(Type type, const Lattice *lattice, i32 binade) {
  return type.mantissaBits - lattice->keptBits + MAX(lattice->knee - binade, 0);
}
