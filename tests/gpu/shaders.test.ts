import assert from "node:assert/strict";
import { BUNDLE, bundleShaders } from "../../scripts/bundle_shaders.ts";
import { Gpu } from "../../src/gpu/gpu.ts";
import { runJob } from "../../src/gpu/run_job.ts";
import { kernel } from "../../src/gpu/kernel.ts";
import { bytesOf } from "../../src/base/arrays.ts";
import { SHADERS } from "../../src/gpu/shaders.generated.ts";
import { testOnGpu } from "../support/backends.ts";
import { assertSame } from "../support/checks.ts";
import { randomBytes } from "../support/inputs.ts";

Deno.test("the bundled shaders are current", () => {
  assert(Deno.readTextFileSync(BUNDLE) === bundleShaders(), "Run `deno task shaders`");
});

SHADERS["test/arithmetic"] = `
// include common/exact
@group(0) @binding(0) var<storage, read> pairs: array<vec2f>;
@group(0) @binding(1) var<storage, read_write> results: array<vec2f>;
struct Launch { firstWorkgroup: u32 }
@group(0) @binding(2) var<uniform> launch: Launch;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let i = 64u * launch.firstWorkgroup + id.x;
  let pair = pairs[i];
  results[i] = vec2(multiply(pair.x, pair.y), divide(pair.x, pair.y));
}`;
SHADERS["test/broken"] = "fn main() { oops }";

testOnGpu("integer multiplication and division are IEEE's", async (device) => {
  const bits = new Uint32Array(randomBytes(1 << 20).slice().buffer);
  // A quarter have short significands, which make ties, and some are subnormal.
  const shaped = bits.map((word, i) => word & (i % 8 < 2 ? 0xfffff000 : i % 17 ? ~0 : 0x807fffff));
  const pairs = new Float32Array(shaped.buffer).map((x) => Number.isFinite(x) && x !== 0 ? x : 1);
  const results = new Float32Array(pairs.length);
  await runJob(Gpu.of(device), "test", {}, async (job) => {
    for (let at = 0; at < pairs.length; at += 16384) {
      const run = (values) => bytesOf(values.subarray(at, at + 16384));
      await job.dispatch(kernel("test/arithmetic"), {
        buffers: { pairs: run(pairs), results: run(results) },
        workgroups: 128,
      });
    }
  });
  assertSame(results, pairs.map((x, i) => i % 2 ? pairs[i - 1] / x : x * pairs[i + 1]));
});

testOnGpu("a kernel that does not compile rejects with its source line", async (device) => {
  const launch = (job) => job.dispatch(kernel("test/broken"), { buffers: {}, workgroups: 1 });
  await assert.rejects(
    runJob(Gpu.of(device), "test", {}, launch),
    /Cannot test: .*test\/broken[^]*oops/,
  );
});

testOnGpu(
  "a submission that the device refuses rejects, and does not give zeros",
  async (device) => {
    const misuse = async (job) => {
      const memory = await job.zeros(512);
      await job.dispatch(kernel("test/arithmetic"), {
        buffers: { pairs: memory, results: memory },
        workgroups: 1,
      });
      return job.read(memory);
    };
    await assert.rejects(
      runJob(Gpu.of(device), "test", {}, misuse),
      /Cannot test: the GPU refused/,
    );
  },
);
