// The rows of a sample, for src/bounded/small/predictors.ts.

#include "stencil.h"

/**
 * For each of `count` points, its taps that are `inside` and no holes. A hole has just the bit
 * `TAPS`.
 */
EXPORT u32 usableTaps(const i32 *rows, const u32 *inside, i32 count, i32 hole, u32 *usable) {
  for (i32 point = 0; point < count; point++, rows += ROW) {
    u32 holes = 0;
    for (i32 tap = 0; tap < TAPS; tap++) holes |= isHole(rows[tap], hole) << tap;
    usable[point] = isHole(rows[TAPS], hole) ? 1 << TAPS : inside[point] & ~holes;
  }
  return 4 * count;
}

/**
 * The rows that have all of `taps`, as differences from the first of those, with zeros for the
 * others. Rows of equal indexes are left out, since any weights predict them exactly.
 */
EXPORT u32 rowsToFit(const i32 *rows, const u32 *usable, i32 count, u32 taps, i32 *restrict kept) {
  i32 masks[ROW], end = 0;
  for (i32 i = 0; i < ROW; i++) masks[i] = -((taps | 1 << TAPS) >> i & 1);
  for (i32 point = 0; point < count; point++, rows += ROW) {
    if ((usable[point] & taps) != taps) continue;
    i32 base = rows[__builtin_ctz(taps)], any = 0;
    for (i32 i = 0; i < ROW; i++) {
      kept[end + i] = (rows[i] - base) & masks[i];
      any |= rows[i] - base;
    }
    if (any) end += ROW;
  }
  return 4 * end;
}
