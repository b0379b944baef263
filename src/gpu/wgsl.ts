// Assembles a kernel's WGSL from the files in shaders/, and reads its interface from the text.
//
// Three comments in those files are directives:
//   // include common/exact                                 adds that file, once
//   // section decode                                       starts what "file#decode" adds alone
//   for (var i = 0u; i < COUNT; i++) { // unrolled          repeats the body, since naga never does
// The last may end in `if FLAG`, and then leaves the loop alone where that constant is false.

import { SHADERS } from "./shaders.generated.ts";

/** Module-scope constants. A number becomes a `u32`; a string is a WGSL expression. */
export type Constants = Readonly<Record<string, number | boolean | string>>;

/** A storage buffer that a kernel declares. */
export interface StorageSlot {
  name: string;
  binding: number;
  writable: boolean;
}

/** A uniform struct of 32-bit scalars that a kernel declares. */
export interface UniformSlot {
  binding: number;
  members: { name: string; float: boolean }[];
}

/** The complete source of the kernel made of `files`, named without folder prefix or extension. */
export function assemble(files: readonly string[], constants: Constants): string {
  const included = new Set<string>();
  const read = (file: string): string => {
    if (included.has(file)) return "";
    included.add(file);
    return textOf(file).replace(/^\/\/ include (\S+)$/gm, (_, other) => read(other));
  };
  const declarations = Object.entries(constants).map(([name, value]) =>
    `const ${name} = ${value}${typeof value === "number" ? "u" : ""};`
  );
  const source = [...declarations, ...files.map(read)].join("\n");
  return unroll(source, source);
}

function textOf(name: string): string {
  const [file, section] = name.split("#");
  const whole: string | undefined = SHADERS[file];
  const text = section
    ? whole?.split(/^\/\/ section /m).find((each) => each.startsWith(section))
    : whole;
  if (text === undefined) throw new Error(`Cannot find ${name} among the bundled shaders`);
  return text.slice(section?.length);
}

// A loop ends at the first closing brace that is indented as its `for` is.
const UNROLLED_LOOP =
  /^( *)for \(var (\w+) = 0u; \2 < (\w+); \2\+\+\) \{ \/\/ unrolled(?: if (\w+))?\n([^]*?)^\1\}/gm;

function unroll(text: string, source: string): string {
  return text.replace(UNROLLED_LOOP, (loop, indent, counter, bound, condition, body) => {
    const inner = unroll(body, source);
    if (source.includes(`const ${condition} = false;`)) return loop.replace(body, () => inner);
    const count = parseInt(source.match(`const ${bound} = (\\d+)u;`)?.[1] ?? bound);
    if (Number.isNaN(count)) throw new Error(`Cannot unroll a loop: ${bound} is no plain constant`);
    const copy = (i: number): string => `${indent}{ let ${counter} = ${i}u;\n${inner}${indent}}`;
    return Array.from({ length: count }, (_, i) => copy(i)).join("\n");
  });
}

/** The storage buffers that `source` declares. */
export function storageSlots(source: string): StorageSlot[] {
  return [...source.matchAll(/@binding\((\d+)\) var<storage, (\w+)> (\w+)/g)]
    .map(([, binding, access, name]) => ({ name, binding: +binding, writable: access !== "read" }));
}

/** The uniform structs that `source` declares, in binding order. */
export function uniformSlots(source: string): UniformSlot[] {
  const code = source.replace(/\/\/.*/g, "");
  return [...code.matchAll(/@binding\((\d+)\) var<uniform> \w+: (\w+)/g)]
    .map(([, binding, struct]) => {
      const body = code.match(`struct ${struct} \\{([^}]*)\\}`)![1];
      const members = [...body.matchAll(/(\w+): (\w+)/g)]
        .map(([, name, type]) => ({ name, float: type === "f32" }));
      return { binding: +binding, members };
    })
    .sort((a, b) => a.binding - b.binding);
}
