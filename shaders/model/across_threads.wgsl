// Sums and maxima over the THREADS threads of a workgroup. Every thread calls, and gets the result.

var<workgroup> partials: array<f32, THREADS>;

fn publish(thread: u32, value: f32) {
  workgroupBarrier(); // Others may still be reading the last values.
  partials[thread] = value;
  workgroupBarrier();
}

fn sumAcross(thread: u32, value: f32) -> f32 {
  publish(thread, value);
  var sum = 0.0;
  for (var each = 0u; each < THREADS; each++) {
    sum += partials[each];
  }
  return sum;
}

fn maxAcross(thread: u32, value: f32) -> f32 {
  publish(thread, value);
  var greatest = partials[0];
  for (var each = 1u; each < THREADS; each++) {
    greatest = max(greatest, partials[each]);
  }
  return greatest;
}
