// The steps between the indexes of a chunk and its three arrays, as wasm/smooth/packets.c
// defines them. Each section but the first is a kernel.

// section limits
// include bounded/packets
// include bounded/smooth/each_value

struct Limits {
  lowest: i32,
  highest: i32,
  centre: i32,
  tolerance: i32,
  zeroBelow: i32,
  step: u32,
  rounding: u32,
}

@group(0) @binding(2) var<uniform> limits: Limits;

fn inRange(index: i32) -> bool { return index >= limits.lowest && index <= limits.highest; }

fn estimateOf(sample: i32) -> i32 {
  let index = sample + limits.centre;
  return select(min(index, limits.highest), limits.lowest, index < limits.lowest + limits.zeroBelow);
}

// section load
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read> indexes: array<i32>;
@group(0) @binding(4) var<storage, read_write> samples: array<i32>;
@group(0) @binding(5) var<storage, read_write> changes: array<u32>;

// The mask at `at`, XOR that of the row above.
fn changeAt(at: u32, y: u32, rowStride: u32) -> u32 {
  let kind = holeKind(u32(indexes[at]));
  if (y == 0u) { return kind; }
  return kind ^ holeKind(u32(indexes[at - rowStride]));
}

fn visit(place: vec4<u32>) {
  let at = indexAt(place);
  let strides = box.strides;
  var change = changeAt(at, place[2], strides[1]);
  if (place[0] + place[1] > 0u) { change ^= changeAt(at - strides[0], place[2], strides[1]); }
  let to = scratchAt(place);
  changes[to] = change;
  samples[to] = select(NO_SAMPLE, indexes[at] - limits.centre, inRange(indexes[at]));
}

// section refuse
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read> indexes: array<i32>;
@group(0) @binding(4) var<storage, read_write> lengths: array<atomic<u32>>;

// Gives a packet the plain length if an index is neither in the range nor a hole.
fn visit(place: vec4<u32>) {
  let index = indexes[indexAt(place)];
  let usual = select(index == 0, inRange(index) || holeKind(u32(index)) > 0u, coded.limb == 0u);
  if (!usual) { atomicStore(&lengths[packetOf(chunk)], plainWords(volumeOf(box))); }
}

// section quantize
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read_write> numbers: array<i32>;

fn visit(place: vec4<u32>) {
  let at = scratchAt(place);
  let steps = i32((u32(abs(numbers[at])) + limits.rounding) / limits.step);
  numbers[at] = select(steps, -steps, numbers[at] < 0);
}

// section scale
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read_write> numbers: array<i32>;

fn visit(place: vec4<u32>) { numbers[scratchAt(place)] *= i32(limits.step); }

// section correct
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read> indexes: array<i32>;
// Samples on the way in, and their corrections on the way out.
@group(0) @binding(4) var<storage, read_write> numbers: array<i32>;

fn visit(place: vec4<u32>) {
  let at = scratchAt(place);
  let index = indexes[indexAt(place)];
  let miss = select(0, index - estimateOf(numbers[at]), inRange(index));
  let allowed = select(limits.tolerance, 0, limits.zeroBelow > 0 && index == 0);
  let excess = max(abs(miss) - allowed, 0);
  numbers[at] = sign(miss) * ((excess + 2 * limits.tolerance) / (2 * limits.tolerance + 1));
}

// section mark
// include bounded/smooth/each_value

struct Marking { lanes: u32 }

@group(0) @binding(2) var<uniform> marking: Marking;
@group(0) @binding(3) var<storage, read> numbers: array<i32>;
@group(0) @binding(4) var<storage, read_write> occupied: array<atomic<u32>>;

// The end of the groups of the lane that this thread marked last.
var<private> markedEnd: u32;

// Marks the lanes that have a number other than zero.
fn visit(place: vec4<u32>) {
  let rowGroups = (box.extents[2] + GROUP - 1u) / GROUP;
  let row = (place[0] * corner.inner + place[1]) * box.extents[1] + place[2];
  let group = row * rowGroups + place[3] / GROUP;
  if (group < markedEnd || numbers[scratchAt(place)] == 0) { return; }
  let each = (box.extents[0] * box.extents[1] * rowGroups + marking.lanes - 1u) / marking.lanes;
  atomicStore(&occupied[chunk * marking.lanes + group / each], 1u);
  markedEnd = (group / each + 1u) * each;
}

// section unmask
// include bounded/smooth/each_value

struct Scan { acrossLayers: u32 }

@group(0) @binding(2) var<uniform> scan: Scan;
@group(0) @binding(3) var<storage, read_write> mask: array<u32>;

// Turns changes back into a mask, along the column that starts at `place`.
fn visit(place: vec4<u32>) {
  let extents = box.extents;
  let stride = extents[2] * select(1u, extents[1], scan.acrossLayers == 1u);
  let start = scratchAt(place);
  var kind = 0u;
  for (var i = 0u; i < select(extents[1], extents[0], scan.acrossLayers == 1u); i++) {
    let change = mask[start + i * stride];
    kind ^= change;
    if (kind != change) { mask[start + i * stride] = kind; }
  }
}

// section store
// include bounded/smooth/arrays#limits

@group(0) @binding(3) var<storage, read> mask: array<u32>;
@group(0) @binding(4) var<storage, read> samples: array<i32>;
@group(0) @binding(5) var<storage, read> corrections: array<i32>;
@group(0) @binding(6) var<storage, read_write> indexes: array<u32>;

fn visit(place: vec4<u32>) {
  let at = scratchAt(place);
  let index = estimateOf(samples[at]) + corrections[at] * (2 * limits.tolerance + 1);
  let valid = u32(clamp(index, limits.lowest, limits.highest));
  indexes[indexAt(place)] = select(coded.firstHole + mask[at] - 1u, valid, mask[at] == 0u);
}
