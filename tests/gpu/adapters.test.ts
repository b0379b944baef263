import assert from "node:assert/strict";
import { listAdapters, openDevice } from "../../mod.ts";
import { abilitiesOf } from "../../src/gpu/adapters.ts";
import { testOnGpu } from "../support/backends.ts";

Deno.test("Apple's GPUs are recognised as Deno names them and as browsers do", () => {
  const packedDots = (vendor, description) =>
    abilitiesOf({ info: { vendor, description } }).packedDots;
  assert.equal(packedDots("0", "Apple M2"), false);
  assert.equal(packedDots("apple", ""), false);
  assert.equal(packedDots("nvidia", ""), true);
});

testOnGpu("an adapter can be chosen by index or by name", async () => {
  const [{ index, name }] = await listAdapters();
  for (const adapter of [index, name.slice(1, 6).toUpperCase()]) {
    const device = await openDevice({ adapter });
    assert.equal(device.adapterInfo.description, name);
    device.destroy();
  }
  await assert.rejects(openDevice({ adapter: "abacus" }), /no adapter "abacus". Choose from 0 \(/);
});

Deno.test({
  name: "with no adapter and no permission, calls run on the CPU and say so once",
  ignore: Deno.build.os !== "linux",
  async fn() {
    const script = await Deno.makeTempFile({ suffix: ".js" });
    await Deno.writeTextFile(
      script,
      `import { download, quantize, upload } from "${import.meta.resolve("../../mod.ts")}";
      using q = await quantize(await upload(new Float32Array(32)), "q4_0");
      console.log(q.device, String((await download(q)).data.length));`,
    );
    const env = { DENO_WEBGPU_BACKEND: "metal" }; // Linux has none.
    const output = await new Deno.Command(Deno.execPath(), { args: ["run", script], env }).output();
    await Deno.remove(script);
    const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) =>
      new TextDecoder().decode(bytes)
    );
    assert.equal(stdout, "cpu 18\n");
    assert.equal(stderr.match(/no WebGPU adapter.*mesa-vulkan-drivers/g).length, 1);
  },
});
