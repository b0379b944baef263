// What dual quantization and its inverse share. The field is depth × height × width, in blocks of
// BLOCK_DEPTH × BLOCK_HEIGHT × BLOCK_WIDTH that are numbered in row-major order.

// include bounded/grid

struct Params { firstWorkgroup: u32, depth: u32, height: u32, width: u32, radius: u32 }

@group(0) @binding(0) var<uniform> params: Params;

// The z, y and x at which a block starts. Past the last block, z is past the field.
fn cornerOf(block: u32) -> vec3<u32> {
  let across = (params.width + BLOCK_WIDTH - 1u) / BLOCK_WIDTH;
  if (BLOCK_DEPTH == 1u && params.depth * params.height == 1u) {
    return vec3(u32(block >= across), 0u, block * BLOCK_WIDTH);
  }
  let down = (params.height + BLOCK_HEIGHT - 1u) / BLOCK_HEIGHT;
  let row = block / across;
  return vec3(row / down * BLOCK_DEPTH, row % down * BLOCK_HEIGHT, block % across * BLOCK_WIDTH);
}
