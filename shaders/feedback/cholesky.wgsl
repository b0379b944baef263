// Damps and factors one block on the Hessian's diagonal, of STEP by STEP values, once the blocks
// before it have been subtracted. There is one workgroup, in which a thread owns a column.

struct Params {
  first: u32, // The rank of the block's first column.
  start: u32,
  stride: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> hessian: array<f32>; // Receives the factor too.
@group(0) @binding(2) var<storage, read_write> factor: array<f32>;
@group(0) @binding(3) var<storage, read> ridges: array<f32>;

var<workgroup> block: array<array<f32, STEP>, STEP>;

@compute @workgroup_size(STEP)
fn main(@builtin(local_invocation_index) col: u32) {
  let start = params.start + col;
  for (var row = 0u; row < STEP; row++) { // unrolled
    block[row][col] = hessian[start + row * params.stride];
  }
  for (var row = 0u; row < STEP; row++) {
    workgroupBarrier();
    // Only rounding can make the undamped part negative, so no pivot is less than its ridge.
    let root = sqrt(max(block[row][row], 0.0) + ridges[params.first + row]);
    let value = select(block[row][col] / root, root, col == row);
    workgroupBarrier();
    block[row][col] = value;
    workgroupBarrier();
    for (var below = row + 1u; below <= col; below++) {
      block[below][col] -= block[row][below] * value;
    }
  }
  for (var row = 0u; row < STEP; row++) { // unrolled
    hessian[start + row * params.stride] = block[row][col];
    factor[start + row * params.stride] = block[row][col];
  }
}
