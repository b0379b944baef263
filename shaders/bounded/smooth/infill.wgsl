// One level of the infill of wasm/smooth/infill.h. Each section but the first is a kernel.

// section level
// include bounded/smooth/each_value

// The samples have been halved so often, and the chunks of the means start `meansVolume` apart.
struct Level { sampleHalvings: u32, meansVolume: u32 }

@group(0) @binding(2) var<uniform> level: Level;
@group(0) @binding(3) var<storage, read_write> samples: array<i32>;
@group(0) @binding(4) var<storage, read_write> means: array<i32>;

fn meanExtents() -> vec4<u32> {
  return extentsOf(level.sampleHalvings + 0x01010101u);
}

fn sampleAt(place: vec4<u32>) -> u32 {
  return chunk * corner.volume + dot(place, stridesOf(extentsOf(level.sampleHalvings)));
}

fn meanAt(place: vec4<u32>) -> u32 {
  return chunk * level.meansVolume + dot(place, stridesOf(meanExtents()));
}

// section average
// include bounded/smooth/infill#level

fn visit(place: vec4<u32>) {
  let extents = extentsOf(level.sampleHalvings);
  var sum = 0;
  var count = 0;
  for (var i = 0u; i < 16u; i++) {
    let covered = 2u * place + ((vec4(i) >> vec4(3u, 2u, 1u, 0u)) & vec4(1u));
    if (any(covered >= extents)) { continue; }
    let sample = samples[sampleAt(covered)];
    if (sample != NO_SAMPLE) {
      sum += sample;
      count++;
    }
  }
  // The last mean has nothing to be filled from.
  let none = select(NO_SAMPLE, 0, level.meansVolume == 1u);
  means[meanAt(place)] = select(sum / max(count, 1), none, count == 0);
}

// section interpolate
// include bounded/smooth/infill#level

fn visit(place: vec4<u32>) {
  let at = sampleAt(place);
  if (samples[at] != NO_SAMPLE) { return; }
  let near = place / 2u;
  let far = min(max(near + 2u * (place % 2u), vec4(1u)) - 1u, meanExtents() - 1u);
  let sides = means[meanAt(vec4(near.xyz, far.w))] +
    means[meanAt(vec4(near.xy, far.z, near.w))];
  let across = means[meanAt(vec4(near.xy, far.zw))];
  samples[at] = (9 * means[meanAt(near)] + 3 * sides + across) >> 4u;
}
