// Raises the GPU's clock. The calls timed here wait for the host between short dispatches, so on
// their own they leave a GPU nearly idle, and it slows down threefold.

const SPIN = `
@group(0) @binding(0) var<storage, read_write> sink: f32;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  var sum = f32(id.x);
  for (var i = 0; i < 4000; i++) { sum = sum * 1.0001 + 0.5; }
  if (sum == 1.0) { sink = sum; }
}`;

/** A function that keeps `device` busy with arithmetic for at least `milliseconds` on end. */
export function warmer(device: GPUDevice, milliseconds: number): () => Promise<void> {
  const module = device.createShaderModule({ code: SPIN });
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
  const buffer = device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE });
  const entries = [{ binding: 0, resource: { buffer } }];
  const bindGroup = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });

  let dispatches = 1;
  return async () => {
    for (; milliseconds > 0; dispatches *= 2) {
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindGroup);
      for (let i = 0; i < dispatches; i++) pass.dispatchWorkgroups(4096);
      pass.end();
      const start = performance.now();
      device.queue.submit([encoder.finish()]);
      await device.queue.onSubmittedWorkDone();
      if (performance.now() - start >= milliseconds) return;
    }
  };
}
