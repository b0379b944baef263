// What the tests of files share.

import { join } from "node:path";

/** The values of most fixtures, which scripts/interop/make_fixtures.py writes. */
export const RAMP = Array.from({ length: 24 }, (_, i) => i);

export function fixture(name) {
  return join(import.meta.dirname, "fixtures", name);
}

/** A folder that goes away with the test. */
export function scratch() {
  const folder = Deno.makeTempDirSync({ prefix: "fewbits é " });
  return {
    folder,
    path: (name) => join(folder, name),
    list: () => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort(),
    write(name, content) {
      const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
      Deno.writeFileSync(join(folder, name), bytes);
      return join(folder, name);
    },
    /** Copies a fixture, through `change` if given. */
    copy(name, as = name, change = (bytes) => bytes) {
      return this.write(as, change(Deno.readFileSync(fixture(name))));
    },
    [Symbol.dispose]: () => Deno.removeSync(folder, { recursive: true }),
  };
}

/** A safetensors file with any header, valid or not, as an object or as text. */
export function safetensorsBytes(header, dataLength) {
  const text = new TextEncoder().encode(
    typeof header === "string" ? header : JSON.stringify(header),
  );
  const bytes = new Uint8Array(8 + text.length + dataLength);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(text.length), true);
  bytes.set(text, 8);
  return bytes;
}
