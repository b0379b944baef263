// Multiplies by many samples. A workgroup decodes TURN_QUADS quads of each of its rows and samples
// at a time into its own memory. They lie there by column, so that a thread reads four of its rows
// or samples at once, and adds an outer product to its sums.

// include matmul/square
// include matmul/products#input

// Four columns of one side.
struct Quad {
  // By column, half and corner. As vectors, the fours could not be written by four threads.
  values: array<array<array<array<f32, 4>, 16>, 2>, 4>,
  padding: array<f32, 8>, // Starts each quad in another bank.
}

var<workgroup> staged: array<array<Quad, TURN_QUADS>, 2>;

// Each thread brings FETCHES quads of either side, a turn before they are needed.
var<private> next: array<array<vec4f, FETCHES>, 2>;

// The line and the quad of a thread's fetch i. Reads merge where neighbouring threads take
// neighbouring rows of the tiles, but neighbouring quads of a sample.
fn sourceOf(side: u32, thread: u32, i: u32) -> vec2u {
  if (side == WEIGHTS) {
    return vec2(thread % SIDE, thread / SIDE * FETCHES + i);
  }
  return vec2(thread / TURN_QUADS + i * (THREADS / TURN_QUADS), thread % TURN_QUADS);
}

fn fetch(share: Share, thread: u32, col: u32) {
  let weights = sourceOf(WEIGHTS, thread, 0u);
  let first = moveTo(share.firstRow + weights.x, col + 4u * weights.y, 4u * FETCHES);
  let scaling = scalingAt(first);
  for (var i = 0u; i < FETCHES; i++) { // unrolled
    let source = sourceOf(ACTIVATIONS, thread, i);
    next[WEIGHTS][i] = scaled(levelsAt(first + 4u * i), scaling);
    next[ACTIVATIONS][i] = activationsAt(share.firstSample + source.x, col + 4u * source.y);
  }
}

fn stage(thread: u32) {
  for (var side = 0u; side < 2; side++) { // unrolled
    for (var i = 0u; i < FETCHES; i++) { // unrolled
      let source = sourceOf(side, thread, i);
      let line = source.x;
      for (var col = 0u; col < 4; col++) { // unrolled
        staged[side][source.y].values[col][line / 64u][line / 4u % 16u][line % 4u] = next[side][i][col];
      }
    }
  }
}

fn addColumn(quad: u32, col: u32, corner: vec2u) {
  var own: array<array<f32, 8>, 2>;
  for (var side = 0u; side < 2; side++) { // unrolled
    for (var i = 0u; i < 8; i++) { // unrolled
      own[side][i] = staged[side][quad].values[col][i / 4u][corner[side]][i % 4u];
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

  let start = share.firstRecord * RECORD_SIZE;
  let end = min(share.endRecord * RECORD_SIZE, panel.cols);
  fetch(share, thread, start);
  for (var col = start; col < end; col += 4u * TURN_QUADS) {
    workgroupBarrier();
    stage(thread);
    workgroupBarrier();
    fetch(share, thread, col + 4u * TURN_QUADS);
    for (var quad = 0u; quad < TURN_QUADS; quad++) { // unrolled if ON_HARDWARE
      for (var i = 0u; i < 4; i++) { // unrolled
        addColumn(quad, i, corner);
      }
    }
  }
  storeSquare(share, corner);
}
