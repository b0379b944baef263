// Converts between f32 and the other float types. One thread owns two neighbouring values.

// section kernel
// include common/exact

struct Params {
  firstWorkgroup: u32,
  count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> converted: array<u32>;

fn readFloats(pair: u32) -> vec2f {
  return bitcast<vec2f>(vec2(source[2u * pair], source[2u * pair + 1u]));
}

fn writeFloats(pair: u32, floats: vec2u) {
  converted[2u * pair] = floats.x;
  if (2u * pair + 1u < params.count) {
    converted[2u * pair + 1u] = floats.y;
  }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let pair = (params.firstWorkgroup + id.x) * 256u + thread;
  if (2u * pair < params.count) {
    convertPair(pair);
  }
}

// section f32-to-f32
fn convertPair(pair: u32) {
  writeFloats(pair, bitcast<vec2u>(readFloats(pair)));
}

// section f16-to-f32
fn convertPair(pair: u32) {
  writeFloats(pair, bitcast<vec2u>(unpack2x16float(source[pair])));
}

// section bf16-to-f32
fn convertPair(pair: u32) {
  writeFloats(pair, vec2(source[pair] << 16u, source[pair] & 0xffff0000u));
}

// section f64-to-f32
fn narrowed(index: u32) -> u32 {
  let low = source[2u * index];
  let high = source[2u * index + 1u];
  let biased = (high >> 20u) & 0x7ffu;
  let fraction = ((high & 0xfffffu) << 8u) | (low >> 24u) | u32((low & 0xffffffu) != 0u);
  let float = bitcast<u32>(nearestFloat(high, fraction | 0x10000000u, i32(biased) - 1051));
  return select(float, 0x7fc00000u, biased == 0x7ffu && fraction != 0u);
}

fn convertPair(pair: u32) {
  writeFloats(pair, vec2(narrowed(2u * pair), narrowed(2u * pair + 1u)));
}

// section f32-to-f16
fn convertPair(pair: u32) {
  let floats = readFloats(pair);
  converted[pair] = toHalf(floats.x) | (toHalf(floats.y) << 16u);
}

// section f32-to-bf16
fn convertPair(pair: u32) {
  let floats = readFloats(pair);
  converted[pair] = toBfloat(floats.x) | (toBfloat(floats.y) << 16u);
}
