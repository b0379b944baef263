// Finds the least and the greatest valid value, and the least magnitude above zero, in each run of
// RANGE_VALUES. A workgroup writes these three bit patterns, or NaN where it has none.

// include bounded/load
// include bounded/store

struct Params { firstWorkgroup: u32, count: u32, fillLow: u32, fillHigh: u32, fillIsZero: u32 }

@group(0) @binding(0) var<uniform> params: Params;

// Keys order as unsigned integers, and `highest` is complemented, so all three are minima. A key of
// all ones means that no value was found.
struct Keys { lowest: Word, highest: Word, floor: Word }

var<workgroup> found: array<Keys, 256>;

fn merged(a: Keys, b: Keys) -> Keys {
  return Keys(least(a.lowest, b.lowest), least(a.highest, b.highest), least(a.floor, b.floor));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let run = params.firstWorkgroup + group.x;
  let one = widen(1u);
  let none = ~Word();
  let sign = shiftUp(one, VALUE_BITS - 1u);
  let infinity = minus(sign, shiftUp(one, MANTISSA_BITS));
  let fill = word(vec2(params.fillLow, params.fillHigh));
  let fillMask = select(none, ~sign, params.fillIsZero == 1u);

  var keys = Keys(none, none, none);
  let end = min((run + 1u) * RANGE_VALUES, params.count);
  for (var first = run * RANGE_VALUES + 4u * thread; first < end; first += 4096u) {
    for (var turn = 0u; turn < 4; turn++) { // unrolled
      let at = first + 1024u * turn;
      let quad = loadQuad(at);
      for (var i = 0u; i < 4; i++) { // unrolled
        let bits = quad[i];
        let magnitude = bits & ~sign;
        let ordered = select(minus(sign, magnitude), bits | sign, same(bits, magnitude));
        if ((at + i < end) & below(magnitude, infinity) & !same((bits ^ fill) & fillMask, Word())) {
          keys = merged(keys, Keys(ordered, ~ordered, minus(magnitude, one)));
        }
      }
    }
  }
  for (var halving = 0u; halving < 8; halving++) { // unrolled
    let half = 128u >> halving;
    if (thread >= half && thread < 2u * half) { found[thread] = keys; }
    workgroupBarrier();
    if (thread < half) { keys = merged(keys, found[thread + half]); }
  }
  if (thread > 0u) { return; }
  let empty = same(keys.lowest, none);
  storeValue(3u * run, select(unordered(keys.lowest, sign), none, empty));
  storeValue(3u * run + 1u, select(unordered(~keys.highest, sign), none, empty));
  storeValue(3u * run + 2u, select(plus(keys.floor, one), none, same(keys.floor, none)));
}

fn unordered(key: Word, sign: Word) -> Word {
  return select(minus(key, sign), minus(sign, key) | sign, below(key, sign));
}
