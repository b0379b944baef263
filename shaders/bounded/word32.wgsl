// A Word holds the bit pattern or the index of an f16 or f32 value. word64 has the same functions.

alias Word = u32;
alias Quad = array<Word, 4>;
const WORD_BITS = 32u;

fn word(halves: vec2<u32>) -> Word { return halves.x; }
fn halvesOf(a: Word) -> vec2<u32> { return vec2(a, 0u); }
fn widen(a: u32) -> Word { return a; }
fn widenSigned(a: i32) -> Word { return u32(a); }
fn plus(a: Word, b: Word) -> Word { return a + b; }
fn minus(a: Word, b: Word) -> Word { return a - b; }
fn times(a: Word, factor: u32) -> Word { return a * factor; }
fn over(a: Word, divisor: u32) -> Word { return a / divisor; }
fn shiftUp(a: Word, by: u32) -> Word { return a << by; }
fn shiftDown(a: Word, by: u32) -> Word { return a >> by; }
fn same(a: Word, b: Word) -> bool { return a == b; }
fn below(a: Word, b: Word) -> bool { return a < b; }
fn least(a: Word, b: Word) -> Word { return min(a, b); }
fn isNegative(a: Word) -> bool { return i32(a) < 0; }
fn bitLength(a: Word) -> u32 { return firstLeadingBit(a) + 1u; }
