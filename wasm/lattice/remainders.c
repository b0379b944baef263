// Codes what the indexes of a chunk leave open about its values. Encoding and decoding take one
// path.
//
// A packet is a word with the length of an arithmetic code, that code, and a string of plain bits.

#include "../bit_coder.h"
#include "lattice.h"

/** The first context of each kind. */
enum { REPEATS = 0, IS_ZERO = 6, LENGTHS = 7, CONTEXTS = LENGTHS + 64 };
/** The last value of each index is remembered, in the slot that its low bits name. */
enum { SLOTS = 1 << 16, STRAY_SLOTS = 4 };
/** With fewer bits open, values would repeat by chance so often that saying so costs more. */
enum { FEWEST_TO_REPEAT = 4 };
/** The values in one call of `passRun`. */
enum { RUN = 4096 };

typedef struct {
  u64 bits;
  u32 index;
  bool filled;
} Slot;

typedef struct {
  BitCoder coder;
  /** The plain bits, of which the first `plainEnd` may be passed. */
  u8 *plain;
  u32 plainAt, plainEnd;
  /** Whether every value but the strays is its point. */
  bool onPoints;
  /** How many low bits are zero in every value but the strays. */
  i32 zeroBits;
  /** On a lattice that drifts, how far the last value that was not foreseen lay from its point. */
  double shift;
  u32 lastIndex;
  bool lastRepeated;
  Context *contexts;
  Slot *slots;
} Pass;

/** Passes the low `count` bits of `given`, at most 56. An encoder's string starts as zeros. */
INLINE u64 passPlain(bool decodes, Pass *pass, i32 count, u64 given) {
  u8 *at = pass->plain + pass->plainAt / 8;
  u64 mask = (1ull << count) - 1, shift = pass->plainAt % 8, word = *at;
  pass->plainAt = MIN(pass->plainAt + count, pass->plainEnd);
  if (decodes) return __builtin_memcpy(&word, at, 8), word >> shift & mask;
  word |= (given & mask) << shift;
  __builtin_memcpy(at, &word, 8);
  return given & mask;
}

/** The same for up to 64 bits. */
INLINE u64 passWide(bool decodes, Pass *pass, i32 count, u64 given) {
  u64 low = passPlain(decodes, pass, MIN(count, 32), given);
  return count <= 32 ? low : low | passPlain(decodes, pass, count - 32, given >> 32) << 32;
}

/** Any number: its length in ones, and then its bits after the first. */
INLINE u64 passNumber(bool decodes, Pass *pass, u64 given) {
  i32 length = 0;
  while (length < 64 &&
         passBit(decodes, &pass->coder, pass->contexts + LENGTHS + length, given >> length != 0)) {
    length++;
  }
  return length ? 1ull << (length - 1) | passWide(decodes, pass, length - 1, given) : 0;
}

/** A value as the number of floats between it and its `point`. */
INLINE u64 passOffPoint(bool decodes, Type type, Pass *pass, u64 point, u64 bits) {
  i64 base = rankOf(type, point) >> pass->zeroBits;
  i64 miss = (rankOf(type, bits) >> pass->zeroBits) - base;
  u64 folded = passNumber(decodes, pass, miss << 1 ^ miss >> 63);
  i64 rank = base + (folded >> 1 ^ -(folded & 1));
  return rank < 0 ? ~rank << pass->zeroBits | type.sign : rank << pass->zeroBits;
}

/** The same from a `point` that is shifted as the values before it were. */
INLINE u64 passShifted(bool decodes, Type type, Pass *pass, double point, u64 bits) {
  u64 foreseen = patternOf(type, point + pass->shift);
  bits = passOffPoint(decodes, type, pass, foreseen, bits);
  double shift = numberOf(type, bits) - point;
  if (bits != foreseen && __builtin_isfinite(shift)) pass->shift = shift;
  return bits;
}

/** The binade of the magnitudes in a `cell` of a floating lattice, other than the first. */
INLINE i32 binadeOf(const Lattice *lattice, u32 cell) {
  i32 up = MAX((i32)(cell >> lattice->keptBits) - 1, 0);
  i32 down = MAX(lattice->keptBits + 1 - bitLength(cell), 0);
  return MAX(lattice->knee + up - down, 1);
}

/** How many bits of a mantissa are known neither from its `cell` nor to be zero. */
INLINE i32 openBits(Type type, const Lattice *lattice, const Pass *pass, u32 cell) {
  i32 dropped = cell ? droppedBits(type, lattice, binadeOf(lattice, cell)) : type.mantissaBits;
  return MAX(dropped - pass->zeroBits, 0);
}

/** A value as the bits that its `index` on a floating lattice leaves out. */
INLINE u64
passInCell(bool decodes, Type type, const Lattice *lattice, Pass *pass, u32 index, u64 bits) {
  u32 cell = index & ~F32.sign;
  u64 sign = index & F32.sign ? type.sign : 0, magnitude = bits & ~type.sign, start;
  if (cell > 0) {
    i32 binade = binadeOf(lattice, cell);
    u64 top = cell - (MAX(binade - lattice->knee, 0) << lattice->keptBits);
    start = ((binade - 1ull) << type.mantissaBits) + (top << droppedBits(type, lattice, binade));
  } else if (passBit(decodes, &pass->coder, pass->contexts + IS_ZERO, magnitude == 0)) return sign;
  else {
    u64 highest = MAX(lattice->knee - lattice->keptBits - 1, 0);
    u64 down = passNumber(decodes, pass, highest - (magnitude >> type.mantissaBits));
    start = (highest - down) << type.mantissaBits;
  }
  u64 open = passPlain(decodes, pass, openBits(type, lattice, pass, cell), bits >> pass->zeroBits);
  return sign | start | open << pass->zeroBits;
}

INLINE u64
passValue(bool decodes, Type type, const Lattice *lattice, Pass *pass, u32 index, u64 bits) {
  bool stray = isStray(index);
  i32 k = rankOf(F32, index);
  if (pass->onPoints && !stray) return patternOf(type, pointOf(type, lattice, k));

  bool floating = lattice->kind == FLOATING && !stray;
  if (floating && openBits(type, lattice, pass, index & ~F32.sign) < FEWEST_TO_REPEAT) {
    return passInCell(decodes, type, lattice, pass, index, bits);
  }

  if (lattice->drifts && !stray) {
    return passShifted(decodes, type, pass, pointOf(type, lattice, k), bits);
  }

  Slot *slot = pass->slots + (stray ? SLOTS + (index >> 31) + (index >> 21 & 2) : k & (SLOTS - 1));
  i32 context = REPEATS + 2 * (stray ? 2 : index == pass->lastIndex) + pass->lastRepeated;
  pass->lastIndex = index;
  pass->lastRepeated = slot->filled && slot->index == index &&
    passBit(decodes, &pass->coder, pass->contexts + context, bits == slot->bits);
  if (pass->lastRepeated) return slot->bits;

  if (stray) bits = passWide(decodes, pass, 8 * type.bytes, bits);
  else if (floating) bits = passInCell(decodes, type, lattice, pass, index, bits);
  else bits = passOffPoint(decodes, type, pass, patternOf(type, pointOf(type, lattice, k)), bits);
  *slot = (Slot){bits, index, true};
  return bits;
}

INLINE void passRun(
  bool decodes, Type type, const Lattice *restrict lattice, Pass *kept, const u32 *indexes,
  i32 count, u8 *values
) {
  Pass pass = *kept;
  for (i32 i = 0; i < count; i++) {
    u64 bits = passValue(decodes, type, lattice, &pass, indexes[i], patternAt(type, values, i));
    if (decodes) setPattern(type, values, i, bits);
  }
  *kept = pass;
}

/** `passRun`, compiled once for each direction and type. */
HOT void passRunAs(
  bool decodes, const Lattice *lattice, Pass *pass, const u32 *indexes, i32 count, u8 *values
) {
  bool narrow = lattice->valueBytes == 4;
  if (decodes && narrow) passRun(true, F32, lattice, pass, indexes, count, values);
  else if (decodes) passRun(true, F64, lattice, pass, indexes, count, values);
  else if (narrow) passRun(false, F32, lattice, pass, indexes, count, values);
  else passRun(false, F64, lattice, pass, indexes, count, values);
}

/**
 * The plain bits start with `onPoints`, inverted so that an empty packet has it set, and
 * `zeroBits`.
 */
static void passChunk(
  bool decodes, const Lattice *lattice, Pass *pass, const u32 *indexes, i32 count, u8 *values
) {
  pass->onPoints = !passPlain(decodes, pass, 1, !pass->onPoints) && lattice->kind != FLOATING;
  if (!pass->onPoints) pass->zeroBits = passPlain(decodes, pass, 6, pass->zeroBits);
  forget(pass->contexts = RESERVE(Context, CONTEXTS), CONTEXTS);
  pass->slots = ZEROS(Slot, SLOTS + STRAY_SLOTS);
  for (i32 at = 0; at < count; at += RUN) {
    passRunAs(
      decodes, lattice, pass, indexes + at, MIN(count - at, (i32)RUN),
      values + at * lattice->valueBytes
    );
  }
}

/** Finds `onPoints` and `zeroBits` for an encoder. If it is `lossy`, values become their points. */
INLINE void survey(
  Type type, const Lattice *lattice, bool lossy, Pass *pass, const u32 *indexes, i32 count,
  const u8 *values
) {
  u64 ones = 1ull << type.mantissaBits;
  pass->onPoints = lattice->kind != FLOATING;
  for (i32 i = 0; i < count && !lossy; i++) {
    if (isStray(indexes[i])) continue;
    u64 bits = patternAt(type, values, i);
    ones |= bits;
    pass->onPoints =
      pass->onPoints && bits == patternOf(type, pointOf(type, lattice, rankOf(F32, indexes[i])));
  }
  pass->zeroBits = __builtin_ctzll(ones);
}

/** The packet for `count` values. No value takes more than `mostBytes` in either of its parts. */
EXPORT u32 encodeRemainders(
  const Lattice *lattice, i32 lossy, const u32 *indexes, u8 *values, i32 count, i32 mostBytes,
  u32 *packet
) {
  i32 room = mostBytes * count;
  Pass pass = {.coder = bitEncoder(room), .plain = RESERVE(u8, room + 8), .plainEnd = 8 * room};
  *pass.plain = 0;
  if (lattice->valueBytes == 4) survey(F32, lattice, lossy, &pass, indexes, count, values);
  else survey(F64, lattice, lossy, &pass, indexes, count, values);
  passChunk(false, lattice, &pass, indexes, count, values);

  i32 codeBytes = packet[0] = finishCode(&pass.coder), plainBytes = (pass.plainAt + 7) / 8;
  if (codeBytes < 0) return -1;
  u8 *end = (u8 *)(packet + 1);
  end = (u8 *)__builtin_memcpy(end, pass.coder.code, codeBytes) + codeBytes;
  end = (u8 *)__builtin_memcpy(end, pass.plain, plainBytes) + plainBytes;
  __builtin_memset(end, 0, 3);
  i32 words = (codeBytes + plainBytes + 7) / 4;
  while (words > 0 && packet[words - 1] == 0) words--;
  return 4 * words;
}

/**
 * The `count` values that a packet of so many `words` and their indexes give. What it lacks counts
 * as zeros.
 */
EXPORT u32 decodeRemainders(
  const Lattice *lattice, const u32 *indexes, i32 count, const u32 *packet, i32 words, u8 *values
) {
  const u8 *body = (u8 *)(packet + 1);
  u32 bodyBytes = 4 * MAX(words - 1, 0), codeBytes = MIN(packet[0], bodyBytes),
      plainBytes = bodyBytes - codeBytes;
  Pass pass = {
    .coder = bitDecoder(body, codeBytes),
    .plain = RESERVE(u8, plainBytes + 8),
    .plainEnd = 8 * plainBytes
  };
  __builtin_memcpy(pass.plain, body + codeBytes, plainBytes);
  __builtin_memset(pass.plain + plainBytes, 0, 8);
  passChunk(true, lattice, &pass, indexes, count, values);
  return count * lattice->valueBytes;
}
