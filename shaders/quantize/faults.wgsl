// Records the first value that cannot be quantized. src/quantize/faults.ts reads the record.

// include common/exact
// include common/floats

const NOT_A_NUMBER = 0u;
const INFINITE = 1u;
const OVERFLOW = 2u;

// For each kind of fault, the complement of the least position, so that zero means none.
@group(0) @binding(6) var<storage, read_write> faults: array<atomic<u32>>;

fn report(fault: u32, index: u32) {
  atomicMax(&faults[fault], ~(params.firstValue + index));
}
