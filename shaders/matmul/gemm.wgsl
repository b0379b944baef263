// Multiplies by many samples. A workgroup decodes TURN_QUADS quads of each of its rows and samples
// at a time into its own memory. They lie there by column, so that a thread reads four of its rows
// or samples at once, and adds an outer product to its sums.

// include matmul/square
// include matmul/products#input

// By column, side, half and corner. As vectors, the fours could not be written by four threads.
var<workgroup> staged: array<array<array<array<array<f32, 4>, 16>, 2>, 2>, 4u * TURN_QUADS>;

// Each thread brings FETCHES quads of one row and of one sample, a turn before they are needed.
var<private> next: array<array<vec4f, FETCHES>, 2>;

fn fetch(row: u32, sample: u32, col: u32) {
  let first = moveTo(row, col, 4u * FETCHES);
  let scaling = scalingAt(first);
  for (var quad = 0u; quad < FETCHES; quad++) { // unrolled
    next[WEIGHTS][quad] = scaled(levelsAt(first + 4u * quad), scaling);
    next[ACTIVATIONS][quad] = activationsAt(sample, col + 4u * quad);
  }
}

fn stage(line: u32, firstCol: u32) {
  for (var side = 0u; side < 2; side++) { // unrolled
    for (var quad = 0u; quad < FETCHES; quad++) { // unrolled
      for (var i = 0u; i < 4; i++) { // unrolled
        staged[firstCol + 4u * quad + i][side][line / 64u][line / 4u % 16u][line % 4u] = next[side][quad][i];
      }
    }
  }
}

fn addColumn(col: u32, corner: vec2u) {
  var own: array<array<f32, 8>, 2>;
  for (var side = 0u; side < 2; side++) { // unrolled
    for (var i = 0u; i < 8; i++) { // unrolled
      own[side][i] = staged[col][side][i / 4u][corner[side]][i % 4u];
    }
  }
  for (var j = 0u; j < 8; j++) { // unrolled
    for (var i = 0u; i < 8; i++) { // unrolled
      sums[j][i] = fma(own[WEIGHTS][i], own[ACTIVATIONS][j], sums[j][i]);
    }
  }
}

fn lineOf(corner: u32, i: u32) -> u32 {
  return i / 4u * 64u + 4u * corner + i % 4u;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  prepareLevels(thread, THREADS);
  let share = shareOf(panel.firstWorkgroup + id.x, SIDE, SIDE);
  let corner = cornerOf(thread);
  let line = thread % SIDE;
  let firstCol = thread / SIDE * 4u * FETCHES;

  let start = share.firstRecord * RECORD_SIZE;
  let end = min(share.endRecord * RECORD_SIZE, panel.cols);
  fetch(share.firstRow + line, share.firstSample + line, start + firstCol);
  for (var col = start; col < end; col += 4u * TURN_QUADS) {
    workgroupBarrier();
    stage(line, firstCol);
    workgroupBarrier();
    fetch(share.firstRow + line, share.firstSample + line, col + 4u * TURN_QUADS + firstCol);
    for (var quad = 0u; quad < TURN_QUADS; quad++) { // unrolled if ON_HARDWARE
      for (var i = 0u; i < 4; i++) { // unrolled
        addColumn(4u * quad + i, corner);
      }
    }
  }
  storeSquare(share, corner);
}
