// A chunk as the wavelet coder sees it: a row-major box of four axes, slowest first.

#pragma once

#include "../common.h"

enum { AXES = 4, X = 3 };

typedef struct {
  i32 along[AXES];
} Quad;

INLINE i32 volumeOf(Quad extents) {
  return extents.along[0] * extents.along[1] * extents.along[2] * extents.along[3];
}

/** The distance between neighbours along each axis. */
INLINE Quad stridesOf(Quad extents) {
  Quad strides = {{0, 0, 0, 1}};
  for (i32 axis = X; axis > 0; axis--) {
    strides.along[axis - 1] = strides.along[axis] * extents.along[axis];
  }
  return strides;
}

/** What is left of `extents` after `halvings`, each rounded up. */
INLINE Quad halved(Quad extents, Quad halvings) {
  for (i32 axis = 0; axis < AXES; axis++) {
    extents.along[axis] = ((extents.along[axis] - 1) >> halvings.along[axis]) + 1;
  }
  return extents;
}
