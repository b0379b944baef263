// What fewbits makes of a Hub's answers and of `hf:` names, as a parser to fuzz. The Hub is a
// server in this process.

import assert from "node:assert/strict";
import { openTensors } from "../../src/io/mod.ts";
import { fixture } from "../io/support.ts";

const MODEL = Deno.readFileSync(fixture("types.safetensors"));
const EXCHANGE = {
  name: "owner/model",
  info: { sha: "a".repeat(40) },
  tree: [{ type: "file", path: "f32/weights.safetensors", size: MODEL.length }],
};

export const HUB_PARSER = {
  refusals: ["Error", "InvalidData", "NotSupported", "NotFound", "RangeError", "TypeError"],
  mutate(mutator) {
    const part = mutator.pick(["name", "info", "tree", "tree"]);
    const changed = part === "name" ? mutator.text(EXCHANGE.name) : mutator.data(EXCHANGE[part]);
    return { ...EXCHANGE, [part]: changed };
  },
  async read({ name, info, tree }, dir) {
    await using server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      ({ url }) => {
        if (url.includes("/revision/")) return Response.json(info);
        return url.includes("/tree/") ? Response.json(tree) : new Response(MODEL);
      },
    );
    const cacheDir = Deno.makeTempDirSync({ dir: dir.folder });
    try {
      const hubUrl = `http://127.0.0.1:${server.addr.port}`;
      const file = await openTensors(`hf:${name}`, { hubUrl, cacheDir, accessToken: "hf_test" });
      assert.equal(file.kind, "safetensors");
    } finally {
      Deno.removeSync(cacheDir, { recursive: true });
    }
  },
};
