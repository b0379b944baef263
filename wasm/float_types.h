// The facts of the three float types. They are constants wherever a function is inlined.

#pragma once

#include "common.h"

typedef struct {
  i32 bytes, mantissaBits;
  u64 sign, infinity;
} Type;

static const Type F16 = {2, 10, 0x8000, 0x7c00};
static const Type F32 = {4, 23, 0x80000000, 0x7f800000};
static const Type F64 = {8, 52, 1ull << 63, 0x7ffull << 52};

/** The bit pattern of value `i`. */
INLINE u64 patternAt(Type type, const u8 *values, i32 i) {
  u64 bits = 0;
  __builtin_memcpy(&bits, values + i * type.bytes, type.bytes);
  return bits;
}

INLINE void setPattern(Type type, u8 *values, i32 i, u64 bits) {
  __builtin_memcpy(values + i * type.bytes, &bits, type.bytes);
}

/** The number that a pattern of f32 or f64 stands for. */
INLINE double numberOf(Type type, u64 bits) {
  return type.bytes == 4 ? __builtin_bit_cast(float, (u32)bits) : __builtin_bit_cast(double, bits);
}

/** The pattern of the f32 or f64 that is nearest to `number`. */
INLINE u64 patternOf(Type type, double number) {
  return type.bytes == 4 ? __builtin_bit_cast(u32, (float)number) : __builtin_bit_cast(u64, number);
}

/** The place of a pattern among all in their order, with −0 at −1. */
INLINE i64 rankOf(Type type, u64 bits) {
  return bits & type.sign ? ~(bits ^ type.sign) : bits;
}

/** Undoes `rankOf`. */
INLINE u64 patternOfRank(Type type, i64 rank) {
  return rank < 0 ? ~rank | type.sign : rank;
}
