// Browsers refuse a kernel that is past a limit. Deno may run it all the same, so this adds it up.

import assert from "node:assert/strict";
import { layoutOf } from "../../src/formats/layout.ts";
import { formatNames, traitsOf } from "../../src/formats/table.ts";
import { assemble } from "../../src/gpu/wgsl.ts";
import { launchShapeFor } from "../../src/matmul/shapes/choose.ts";
import { panels, tilingOf } from "../../src/tensors/tiling.ts";

const DEFAULT_LIMITS = { bindingBytes: 2 ** 27, workgroupBytes: 16384, hardware: true };
const MOST_THREADS = 256;

const FORMATS = [
  ...formatNames.filter((name) => name !== "scaled"),
  ...[8, 16, 64, "row"].flatMap((blockSize) => [
    { name: "int4", blockSize, symmetric: false },
    { name: "scaled", codes: "int8", blockSize, shift: "offset" },
    { name: "scaled", codes: "e4m3", blockSize },
  ]),
];

/** The value of a whole-number expression in WGSL `code`. */
function valueOf(expression, code) {
  const plain = expression.replace(/(\d)u\b/g, "$1").replace(
    /\b[A-Z][A-Z_]*\b/g,
    (name) => valueOf(code.match(`const ${name}\\b[^=]*= ([^;]+);`)[1], code),
  );
  return Math.floor(eval(plain));
}

function sizeOf(type, code) {
  const [, element, count] = /^array<(.+), ([^,]+)>$/.exec(type) ?? [];
  if (element) return sizeOf(element, code) * valueOf(count, code);
  const members = code.match(`struct ${type} \\{([^}]*)\\}`)?.[1].matchAll(
    /^ +\w+: (.+),(?: \/\/.*)?$/gm,
  );
  if (members) return members.reduce((sum, [, member]) => sum + sizeOf(member, code), 0);
  return { f32: 4, i32: 4, u32: 4, vec2f: 8, vec2u: 8, vec4f: 16, vec4u: 16 }[type];
}

function kernelsFor(format) {
  const kernels = new Map();
  for (const rows of [1, 4096, 14336, 2 ** 17]) {
    for (const cols of [256, 768, 4096, 14336]) {
      const layout = layoutOf(traitsOf("test", format), { rows, cols });
      const tiling = tilingOf(layout, DEFAULT_LIMITS);
      const [panel] = panels(tiling, DEFAULT_LIMITS.bindingBytes, 0);
      for (const samples of [1, 2, 4, 8, 16, 512]) {
        for (const packedDots of [false, true]) {
          const limits = { ...DEFAULT_LIMITS, packedDots };
          const { kernel } = launchShapeFor(tiling, panel, { samples, allowInt8: true }, limits);
          kernels.set(kernel.key, kernel);
        }
      }
    }
  }
  return kernels.values();
}

Deno.test("every launch shape fits WebGPU's default limits", () => {
  for (const format of FORMATS) {
    for (const { files, constants, key } of kernelsFor(format)) {
      const code = assemble(files, constants);
      const bytes = code.matchAll(/var<workgroup> \w+: ([^;]+);/g)
        .reduce((sum, [, type]) => sum + 16 * Math.ceil(sizeOf(type, code) / 16), 0);
      assert(bytes <= DEFAULT_LIMITS.workgroupBytes, `${bytes} bytes in ${key}`);
      const threads = valueOf(/@workgroup_size\((.+)\)/.exec(code)[1], code);
      assert(threads <= MOST_THREADS, `${threads} threads in ${key}`);
    }
  }
});
