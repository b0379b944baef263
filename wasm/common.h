// What all the WebAssembly shares. It is plain C without a library, in which signed arithmetic
// wraps.
//
// An exported function takes numbers and arrays, and last the room for its result. It returns how
// many bytes of that it filled, and keeps nothing for the next call. src/bounded/cpu/wasm.ts calls
// it.

#pragma once

#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;

/** Some numbers from any place in an array. Operators work on each, with SIMD. */
typedef i32 i32x4 __attribute__((vector_size(16), aligned(4)));
typedef i32 i32x8 __attribute__((vector_size(32), aligned(4)));
typedef u32 u32x8 __attribute__((vector_size(32), aligned(4)));

#define EXPORT __attribute__((visibility("default")))
#define INLINE static inline __attribute__((always_inline))
/**
 * An engine optimises a function between its calls, so a hot loop must lie in a short-lived one.
 */
#define HOT static __attribute__((noinline))

#define MIN(a, b) __builtin_elementwise_min(a, b)
#define MAX(a, b) __builtin_elementwise_max(a, b)
#define ABS(a) __builtin_elementwise_abs(a)

/** Memory that lasts until the call ends. It holds whatever an earlier call left there. */
EXPORT void *reserve(u32 bytes);
#define RESERVE(type, count) ((type *)reserve(sizeof(type) * (count)))
#define ZEROS(type, count) \
  ((type *)__builtin_memset(RESERVE(type, count), 0, sizeof(type) * (count)))

/** How many kinds of hole there are. */
enum { HOLE_KINDS = 5 };

/** Whether `index` is a hole, given the index of the first kind. */
INLINE bool isHole(i32 index, i32 hole) {
  return (u32)(index - hole) < HOLE_KINDS;
}

/** Folds 0, −1, 1, −2, … to 0, 1, 2, 3, … */
INLINE u32 zigzag(i32 value) {
  return value << 1 ^ value >> 31;
}

INLINE i32 unzigzag(u32 folded) {
  return folded >> 1 ^ -(folded & 1);
}

/** Whether any of `count` numbers is other than zero. */
INLINE bool hasAny(const i32 *numbers, i32 count) {
  i32 any = 0;
  for (i32 i = 0; i < count; i++) any |= numbers[i];
  return any != 0;
}

/** How many bits `value` has, up to its highest one. */
INLINE i32 bitLength(u32 value) {
  return value ? 32 - __builtin_clz(value) : 0;
}
