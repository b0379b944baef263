// Writes one limb of the indexes of `valid` values, and of the zeros that pad them to `count`.
// A thread owns four in a row.

// include bounded/grid
// include bounded/load

struct Params { firstWorkgroup: u32, count: u32, valid: u32, limb: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> indexes: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let at = 4u * ((params.firstWorkgroup + group.x) * 256u + thread);
  if (at >= params.count) { return; }
  var quad = loadQuad(at);
  var limb: vec4<u32>;
  // The quad is rotated, since indexing by a variable would move it out of the registers, and
  // unrolling would repeat the long exact path.
  for (var i = 0u; i < 4u; i++) {
    let halves = halvesOf(indexOf(select(Word(), quad[0], at + i < params.valid)));
    limb = vec4(limb.yzw, select(halves.y + (halves.x >> 31u), halves.x, params.limb == 0u));
    quad = Quad(quad[1], quad[2], quad[3], Word());
  }
  indexes[at / 4u] = limb;
}
