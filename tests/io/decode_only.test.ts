import assert from "node:assert/strict";
import { DECODE_ONLY_TYPES, decodeBlocks } from "../../src/io/gguf/decode_only/blocks.ts";
import { randomBytes } from "../support/inputs.ts";
import { sha256 } from "../support/vectors.ts";

/** Of what ggml's Python package, gguf, makes of the same bytes. */
const DIGESTS = {
  iq1_s: "f3bd85ad49bb2926a3b2610a91272c00ee36d8bb7d3bf2f3b16de11473e5f96e",
  iq1_m: "b706d8002761b797887967dd46aeebde9e53c8b1b7889ad7560413889885a9e4",
  iq2_xxs: "c3ea88e21127055ecdeaf3b27f8760c39d4fba129dda45585cdbc40259f23997",
  iq2_xs: "c35f6252a0e1c6f02990077d450a72f56e9521c9eaca137f7e468c2fcb3d8bef",
  iq2_s: "e9d2887999758ffe0c672d8fd11d2b9b78e7ce56ead54fc86b799a4089b65907",
  iq3_xxs: "581b88d1ff40372e9837a9b9cfdf5027883c8e1dae4880348f65c985153b655b",
  iq3_s: "ef069e22bab8cf772c0c912e0c0bca2a806eb4eb2836d8f0e4b4f450aee16bd2",
  tq1_0: "e84414c2c78dd6c2cc23de14de9836337d4f802db69a287586bcd8e3210cffc7",
};

for (const [name, type] of Object.entries(DECODE_ONLY_TYPES)) {
  Deno.test(`random blocks of ${name} decode to ggml's values`, () => {
    const values = decodeBlocks(type, randomBytes(512 * type.blockBytes));
    // A random scale can be NaN or infinite, and the sign of a zero is no part of the format.
    assert.equal(sha256(values.map((x) => Number.isFinite(x) ? x + 0 : 0)), DIGESTS[name]);
  });
}
