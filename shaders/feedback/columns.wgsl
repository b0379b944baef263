// What follows for each column from its energy, the Hessian's diagonal. One thread owns one column.
// src/quantize/feedback/on_cpu.ts is its twin, and method.ts explains the constants.

// section shared
// include common/exact

struct Params {
  firstWorkgroup: u32,
  cols: u32,
  padded: u32, // The columns of the padded Hessian.
  shrinkage: f32,
}

@group(0) @binding(0) var<uniform> params: Params;

fn columnOf(id: vec3u) -> u32 {
  return params.firstWorkgroup * 64u + id.x;
}

// section sort
// Sorts by rising energy: a column's rank is the count of those that come before it.
// include feedback/columns#shared

@group(0) @binding(1) var<storage, read> energies: array<vec4u>; // As bits, which order even a NaN.
@group(0) @binding(2) var<storage, read_write> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> ranks: array<u32>;
@group(0) @binding(4) var<storage, read_write> typical: array<f32>;
// The complement of the first column whose energy is out of range.
@group(0) @binding(5) var<storage, read_write> faults: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let col = columnOf(id);
  if (col >= params.padded) {
    return;
  }
  let own = energies[col / 4u][col % 4u];
  var before = vec4u();
  var dead = vec4u();
  for (var quad = 0u; quad < params.padded / 4u; quad++) {
    let others = energies[quad];
    let earlier = 4u * quad + vec4(0u, 1u, 2u, 3u) < vec4(col);
    before += vec4u((others < vec4(own)) | ((others == vec4(own)) & earlier));
    dead += vec4u(others < vec4(bitcast<u32>(LEAST_ENERGY)));
  }
  let rank = dot(before, vec4(1u));
  order[rank] = col;
  ranks[col] = rank;
  if (rank == (dot(dead, vec4(1u)) + params.padded - 1u) / 2u) {
    typical[0] = select(bitcast<f32>(own), 1.0, own < bitcast<u32>(LEAST_ENERGY));
  }
  if (own > bitcast<u32>(GREATEST_ENERGY)) {
    atomicMax(&faults[0], ~col);
  }
}

// section octets
// Sorts again, for lattices: octets stay whole, and go by their greatest energy.
// include feedback/columns#shared

@group(0) @binding(1) var<storage, read> energies: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> ranks: array<u32>;

fn greatestIn(octet: u32) -> u32 {
  let four = max(energies[2u * octet], energies[2u * octet + 1u]);
  return max(max(four.x, four.y), max(four.z, four.w));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let col = columnOf(id);
  if (col >= params.padded) {
    return;
  }
  let own = greatestIn(col / 8u);
  var rank = col % 8u;
  for (var octet = 0u; octet < params.padded / 8u; octet++) {
    let other = greatestIn(octet);
    rank += select(0u, 8u, other < own || (other == own && octet < col / 8u));
  }
  order[rank] = col;
  ranks[col] = rank;
}

// section damp
// include feedback/columns#shared

@group(0) @binding(1) var<storage, read> energies: array<f32>;
@group(0) @binding(2) var<storage, read> ranks: array<u32>;
@group(0) @binding(3) var<storage, read> typical: array<f32>;
@group(0) @binding(4) var<storage, read_write> ridges: array<f32>; // By rank.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let col = columnOf(id);
  if (col < params.padded) {
    ridges[ranks[col]] = OWN_RIDGE * energies[col] + params.shrinkage * typical[0];
  }
}

// section weigh
// include feedback/columns#shared

@group(0) @binding(1) var<storage, read> roots: array<f32>; // The factor's diagonal, by rank.
@group(0) @binding(2) var<storage, read> ranks: array<u32>;
@group(0) @binding(3) var<storage, read> ridges: array<f32>;
@group(0) @binding(4) var<storage, read_write> importance: array<f32>; // For whole records.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let col = columnOf(id);
  let root = select(0.0, roots[ranks[col]], col < params.cols);
  importance[col] = max(OWN_RIDGE * root * root / ridges[params.padded - 1u], LEAST_IMPORTANCE);
}
