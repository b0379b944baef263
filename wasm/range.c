// The extremes of a field's valid values.

#include "float_types.h"

INLINE u32
extremesOf(Type type, const u8 *values, i32 count, u64 fill, u64 fillMask, u8 *extremes) {
  i64 least = rankOf(type, type.infinity), greatest = ~least;
  u64 belowFloor = type.infinity - 1;
  for (i32 i = 0; i < count; i++) {
    u64 bits = patternAt(type, values, i), magnitude = bits & ~type.sign;
    if (magnitude >= type.infinity || ((bits ^ fill) & fillMask) == 0) continue;
    least = MIN(least, rankOf(type, bits));
    greatest = MAX(greatest, rankOf(type, bits));
    belowFloor = MIN(belowFloor, magnitude - 1);
  }
  setPattern(type, extremes, 0, patternOfRank(type, least));
  setPattern(type, extremes, 1, patternOfRank(type, greatest));
  setPattern(type, extremes, 2, belowFloor + 1);
  return 3 * type.bytes;
}

INLINE u32 extremesWithout(Type type, const u8 *fill, const u8 *values, i32 count, u8 *extremes) {
  u64 bits = patternAt(type, fill, 0);
  return extremesOf(type, values, count, bits, bits & ~type.sign ? -1 : ~type.sign, extremes);
}

/**
 * The least and the greatest of the finite values other than `fill`, and their least magnitude
 * above zero.
 */
EXPORT u32 findExtremes(i32 bytes, const u8 *fill, const u8 *values, i32 count, u8 *extremes) {
  if (bytes == 2) return extremesWithout(F16, fill, values, count, extremes);
  if (bytes == 4) return extremesWithout(F32, fill, values, count, extremes);
  return extremesWithout(F64, fill, values, count, extremes);
}
