// A Word holds the bit pattern or the index of an f64 value, low half first. Arithmetic wraps,
// comparisons are unsigned, shifts are below 64, and factors and divisors are below 2¹⁶.

alias Word = vec2<u32>;
alias Quad = array<Word, 4>;
const WORD_BITS = 64u;

fn word(halves: vec2<u32>) -> Word { return halves; }
fn halvesOf(a: Word) -> vec2<u32> { return a; }
fn widen(a: u32) -> Word { return vec2(a, 0u); }
fn widenSigned(a: i32) -> Word { return vec2(u32(a), u32(a >> 31u)); }
fn plus(a: Word, b: Word) -> Word { return a + b + vec2(0u, u32(a.x + b.x < a.x)); }
fn minus(a: Word, b: Word) -> Word { return a - b - vec2(0u, u32(a.x < b.x)); }

fn times(a: Word, factor: u32) -> Word {
  let middle = (a.x >> 16u) * factor;
  return plus(vec2((a.x & 0xffffu) * factor, a.y * factor), vec2(middle << 16u, middle >> 16u));
}

fn over(a: Word, divisor: u32) -> Word {
  let upper = ((a.y % divisor) << 16u) | (a.x >> 16u);
  let lower = ((upper % divisor) << 16u) | (a.x & 0xffffu);
  return vec2(((upper / divisor) << 16u) | (lower / divisor), a.y / divisor);
}

fn shiftUp(a: Word, by: u32) -> Word {
  let n = by & 31u;
  let carried = (a.x >> 1u) >> (31u - n);
  return select(vec2(a.x << n, (a.y << n) | carried), vec2(0u, a.x << n), by > 31u);
}

fn shiftDown(a: Word, by: u32) -> Word {
  let n = by & 31u;
  let carried = (a.y << 1u) << (31u - n);
  return select(vec2((a.x >> n) | carried, a.y >> n), vec2(a.y >> n, 0u), by > 31u);
}

fn same(a: Word, b: Word) -> bool { return all(a == b); }
fn below(a: Word, b: Word) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn least(a: Word, b: Word) -> Word { return select(b, a, below(a, b)); }
fn isNegative(a: Word) -> bool { return i32(a.y) < 0; }

fn bitLength(a: Word) -> u32 {
  return select(firstLeadingBit(a.y) + 33u, firstLeadingBit(a.x) + 1u, a.y == 0u);
}
