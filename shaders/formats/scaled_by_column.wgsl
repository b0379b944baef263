// scaled with `groups`: a table names each column's block, as under GPTQ's activation order.

// section decode
// include formats/scaled#common

@group(0) @binding(4) var<storage, read> table: array<u32>;

const SCALE_PER_QUAD = false;

fn blockOf(i: u32) -> u32 {
  return place.row * panel.scalesPerRow + table[min(place.record * RECORD_SIZE + i, panel.cols - 1u)];
}
