// sums += multiple·leftᵀ·right, on row-major panels. Both factors are summed along their rows, so
// both are read in whole quads, and neither is transposed on the way.
//
// A workgroup owns 128 by 128 sums, and one thread 8 by 8: two quads of rows and two of columns, 64
// apart. When there are few such squares, several workgroups split the terms of each. They leave
// partial sums, which a launch of `finish` adds up.

// section shared
// Starts, strides and `cols` are in quads.
struct Params {
  firstWorkgroup: u32,
  rows: u32,
  cols: u32,
  terms: u32, // In each sum.
  splits: u32,
  splitTerms: u32,
  leftStart: u32,
  leftStride: u32,
  rightStart: u32,
  rightStride: u32,
  sumsStart: u32,
  sumsStride: u32,
  upper: u32, // 1 if the sums left of the diagonal are not wanted.
  multiple: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> sums: array<vec4f>;

fn addTo(row: u32, quad: u32, sum: vec4f) {
  sums[params.sumsStart + row * params.sumsStride + quad] += params.multiple * sum;
}

fn isWanted(row: u32, quad: u32) -> bool {
  return row < params.rows && quad < params.cols && (params.upper == 0u || row < 4u * quad + 4u);
}

// section multiply
// include feedback/product#shared

@group(0) @binding(2) var<storage, read> left: array<vec4f>;
@group(0) @binding(3) var<storage, read> right: array<vec4f>;

const SIDE = 128u;
const SIDE_QUADS = 32u;
const STEP = 16u; // The terms that a workgroup holds at a time.

var<workgroup> lefts: array<array<vec4f, SIDE_QUADS>, STEP>;
var<workgroup> rights: array<array<vec4f, SIDE_QUADS>, STEP>;

var<private> totals: array<array<vec4f, 2>, 8>;

fn addTerm(term: u32, rowQuad: u32, colQuad: u32) {
  let a = array(lefts[term][rowQuad], lefts[term][rowQuad + 16u]);
  let b = array(rights[term][colQuad], rights[term][colQuad + 16u]);
  for (var i = 0u; i < 8; i++) { // unrolled
    totals[i][0] = fma(vec4(a[i / 4u][i % 4u]), b[0], totals[i][0]);
    totals[i][1] = fma(vec4(a[i / 4u][i % 4u]), b[1], totals[i][1]);
  }
}

fn store(split: u32, row: u32, quad: u32, sum: vec4f) {
  if (!isWanted(row, quad)) {
    return;
  }
  if (params.splits == 1u) {
    addTo(row, quad, sum);
  } else {
    sums[(split * params.rows + row) * params.cols + quad] = sum;
  }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let workgroup = params.firstWorkgroup + id.x;
  let across = (params.cols + SIDE_QUADS - 1u) / SIDE_QUADS;
  let split = workgroup % params.splits;
  let square = vec2(workgroup / params.splits / across, workgroup / params.splits % across);
  if (params.upper == 1u && square.x > square.y) {
    return;
  }

  // Each thread fetches one quad of two terms, a step before they are needed. What it reads past
  // an edge reaches no sum that is stored.
  let line = thread / SIDE_QUADS;
  let quad = thread % SIDE_QUADS;
  let first = split * params.splitTerms;
  let strides = vec2(params.leftStride, params.rightStride);
  var at = vec2(params.leftStart, params.rightStart) + (first + line) * strides + square * SIDE_QUADS + quad;
  var nextLeft = array(left[at.x], left[at.x + 8u * strides.x]);
  var nextRight = array(right[at.y], right[at.y + 8u * strides.y]);
  for (var done = first; done < min(first + params.splitTerms, params.terms); done += STEP) {
    workgroupBarrier();
    for (var i = 0u; i < 2; i++) { // unrolled
      lefts[line + 8u * i][quad] = nextLeft[i];
      rights[line + 8u * i][quad] = nextRight[i];
    }
    workgroupBarrier();
    at += STEP * strides;
    nextLeft = array(left[at.x], left[at.x + 8u * strides.x]);
    nextRight = array(right[at.y], right[at.y + 8u * strides.y]);
    for (var term = 0u; term < STEP; term++) { // unrolled if ON_HARDWARE
      addTerm(term, thread / 16u, thread % 16u);
    }
  }

  for (var i = 0u; i < 8; i++) { // unrolled
    let row = square.x * SIDE + i / 4u * 64u + thread / 16u * 4u + i % 4u;
    store(split, row, square.y * SIDE_QUADS + thread % 16u, totals[i][0]);
    store(split, row, square.y * SIDE_QUADS + thread % 16u + 16u, totals[i][1]);
  }
}

// section finish
// include feedback/product#shared

@group(0) @binding(2) var<storage, read> partial: array<vec4f>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (params.firstWorkgroup + id.x) * 256u + thread;
  if (isWanted(index / params.cols, index % params.cols)) {
    var sum = vec4f();
    for (var split = 0u; split < params.splits; split++) {
      sum += partial[split * params.rows * params.cols + index];
    }
    addTo(index / params.cols, index % params.cols, sum);
  }
}
