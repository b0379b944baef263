// Takes arrays through a grid. It is the twin of `index` and `value` in src/bounded/grid.ts.

#include "float_types.h"

/** Magnitudes from the pattern `start` on, in cells of `width` floats, numbered from `index`. */
typedef struct {
  u64 start, index, width;
} Segment;

/** A short cut through the even cells, whose arithmetic doubles do exactly and four at a time. */
typedef struct {
  double unit, perUnit, step, fill;
  /** It serves values between these, and cells between those. */
  double valueEnd, firstCell, lastCell;
} ShortCut;

typedef double f64x4 __attribute__((vector_size(32), aligned(4)));
typedef float f32x4 __attribute__((vector_size(16), aligned(4)));

/** The class `Grid`, as `tableOf` in src/bounded/limbs.ts lays it out. */
typedef struct {
  ShortCut shortCut;
  u64 step, unitShift, evenEnd, fillMask, holeIndex;
  struct {
    u64 bits, vacated;
  } holes[HOLE_KINDS];
  /** One that is not there has the index of a hole, so it is never asked for. */
  struct {
    i64 index, bits;
  } clampedCells[2];
  /** One more follows the last, and starts past all magnitudes and cells. */
  Segment segments[];
} Grid;

INLINE bool isFill(const Grid *grid, u64 bits) {
  return ((bits ^ grid->holes[0].bits) & grid->fillMask) == 0;
}

INLINE u64 cellOf(const Grid *grid, Type type, u64 magnitude) {
  if (magnitude < grid->evenEnd) {
    u64 binade = MAX(magnitude >> type.mantissaBits, 1ull) - 1;
    u64 significand = magnitude - (binade << type.mantissaBits);
    u64 units = significand >> MIN(grid->unitShift - binade, 63ull);
    return (units + grid->step / 2) / grid->step;
  }
  const Segment *segment = grid->segments;
  while (segment[1].start <= magnitude) segment++;
  u64 floats = magnitude - segment->start;
  return segment->index + (segment->width == 1 ? floats : floats / segment->width);
}

INLINE u64 indexOf(const Grid *grid, Type type, u64 bits) {
  if (isFill(grid, bits)) return grid->holeIndex;
  u64 magnitude = bits & (type.sign - 1);
  for (i32 kind = 1; magnitude >= type.infinity && kind < HOLE_KINDS; kind++) {
    if (bits == grid->holes[kind].bits) return grid->holeIndex + kind;
  }
  u64 cell = cellOf(grid, type, magnitude);
  u64 index = bits & type.sign ? ~cell + (grid->step > 0) : cell;
  u64 kind = index - grid->holeIndex;
  return kind < HOLE_KINDS ? grid->holes[kind].vacated : index;
}

INLINE u64 centreOf(const Grid *grid, Type type, u64 cell) {
  if (cell < grid->segments[0].index) {
    u64 units = cell * grid->step;
    i32 length = 64 - __builtin_clzll(units | 1) + grid->unitShift;
    i32 binade = MAX(length - type.mantissaBits - 1, 0);
    i32 shift = grid->unitShift - binade;
    u64 significand = shift >= 0 ? units << shift : units >> -shift;
    u64 magnitude = units ? ((u64)binade << type.mantissaBits) + significand : 0;
    return MIN(magnitude, grid->evenEnd - 1);
  }
  const Segment *segment = grid->segments;
  while (segment[1].index <= cell) segment++;
  u64 centre = segment->start + (cell - segment->index) * segment->width + segment->width / 2;
  return MIN(centre, segment[1].start - 1);
}

INLINE u64 valueOf(const Grid *grid, Type type, i64 index) {
  u64 kind = index - grid->holeIndex;
  if (kind < HOLE_KINDS) return grid->holes[kind].bits;
  for (i32 end = 0; end < 2; end++) {
    if (index == grid->clampedCells[end].index) return grid->clampedCells[end].bits;
  }
  // No index among the even cells was vacated.
  for (kind = 0; (u64)ABS(index) >= grid->segments[0].index && kind < HOLE_KINDS; kind++) {
    if (grid->holes[kind].vacated != (u64)index) continue;
    index = grid->holeIndex + kind;
    break;
  }
  u64 negative = index >> 63;
  u64 cell = (index ^ negative) + (negative & (grid->step > 0));
  u64 bits = (negative & type.sign) | centreOf(grid, type, cell);
  return !isFill(grid, bits) ? bits : bits == 0 ? 1 : bits - 1;
}

/** Finds the indexes of four values, if the short cut serves them all. */
INLINE bool fourIndexes(Type type, ShortCut cut, const u8 *values, i32 *indexes) {
  if (type.bytes == 2) return false;
  f64x4 x = type.bytes == 4 ? __builtin_convertvector(*(f32x4 *)values, f64x4) : *(f64x4 *)values;
  if (!__builtin_reduce_and((ABS(x) < cut.valueEnd) & (x != cut.fill))) return false;
  f64x4 units = __builtin_elementwise_floor(ABS(x) * cut.perUnit);
  f64x4 cells = __builtin_elementwise_floor((units + cut.step / 2) / cut.step);
  // Adding 1.5 · 2⁵² leaves a whole number in the low bits of a double.
  f64x4 shifted = __builtin_elementwise_copysign(cells, x) + 0x1.8p52;
  *(i32x4 *)indexes = __builtin_shufflevector((i32x8)shifted, (i32x8)shifted, 0, 2, 4, 6);
  return true;
}

/** Finds the values of four indexes, if the short cut serves them all. */
INLINE bool fourValues(Type type, ShortCut cut, const i32 *low, const i32 *high, u8 *values) {
  if (type.bytes == 2 || (type.bytes == 8 && __builtin_reduce_or(*(i32x4 *)high))) return false;
  f64x4 cells = __builtin_convertvector(*(i32x4 *)low, f64x4), x = cells * cut.step * cut.unit;
  if (!__builtin_reduce_and((cells >= cut.firstCell) & (cells <= cut.lastCell) & (x != cut.fill))) {
    return false;
  }
  if (type.bytes == 4) *(f32x4 *)values = __builtin_convertvector(x, f32x4);
  else *(f64x4 *)values = x;
  return true;
}

INLINE u32
toLimbsOf(Type type, const Grid *restrict grid, const u8 *values, i32 count, i32 *limbs) {
  if (type.bytes == 8) __builtin_memset(limbs + count, 0, 4 * count);
  for (i32 start = 0; start < count; start += 4) {
    if (start + 4 <= count &&
        fourIndexes(type, grid->shortCut, values + start * type.bytes, limbs + start))
      continue;
    for (i32 i = start; i < MIN(start + 4, count); i++) {
      u64 index = indexOf(grid, type, patternAt(type, values, i));
      limbs[i] = index;
      if (type.bytes == 8) limbs[count + i] = (index + 0x80000000) >> 32;
    }
  }
  return count * MAX(type.bytes, 4);
}

INLINE u32 fromLimbsOf(
  Type type, const Grid *restrict grid, const i32 *low, const i32 *high, i32 count, u8 *values
) {
  for (i32 start = 0; start < count; start += 4) {
    u8 *own = values + start * type.bytes;
    if (start + 4 <= count && fourValues(type, grid->shortCut, low + start, high + start, own)) {
      continue;
    }
    for (i32 i = start; i < MIN(start + 4, count); i++) {
      setPattern(
        type, values, i, valueOf(grid, type, low[i] + (type.bytes == 8 ? (i64)high[i] << 32 : 0))
      );
    }
  }
  return count * type.bytes;
}

/** The indexes of `count` values of `bytes` each: all their low limbs, then any high ones. */
EXPORT u32 toLimbs(const Grid *grid, i32 bytes, const u8 *values, i32 count, i32 *limbs) {
  if (bytes == 2) return toLimbsOf(F16, grid, values, count, limbs);
  if (bytes == 4) return toLimbsOf(F32, grid, values, count, limbs);
  return toLimbsOf(F64, grid, values, count, limbs);
}

/** The values that `count` indexes stand for. Only values of 8 `bytes` have a `high` limb. */
EXPORT u32
fromLimbs(const Grid *grid, i32 bytes, const i32 *low, const i32 *high, i32 count, u8 *values) {
  if (bytes == 2) return fromLimbsOf(F16, grid, low, high, count, values);
  if (bytes == 4) return fromLimbsOf(F32, grid, low, high, count, values);
  return fromLimbsOf(F64, grid, low, high, count, values);
}
