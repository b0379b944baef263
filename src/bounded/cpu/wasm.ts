// Calls the CPU's inner loops, which are WebAssembly built from the C in wasm/.

import { WASM_BASE64 } from "./wasm.generated.ts";

/** One call of an exported function. It is plain data, so that any thread can make it. */
export interface WasmCall {
  name: string;
  /** An array is copied in, and the function gets its address. */
  args: (number | ArrayBufferView)[];
  /** The most bytes that the result can have. */
  room: number;
}

/** The values in one call that takes each by itself. Tuned: its copies of them stay in the cache. */
export const RUN = 2 ** 14;

let module: WebAssembly.Module | undefined;
let instance: WebAssembly.Instance | undefined;

/** The module, compiled on first use. */
export function wasmModule(): WebAssembly.Module {
  return module ??= new WebAssembly.Module(
    Uint8Array.from(atob(WASM_BASE64), (character) => character.charCodeAt(0)),
  );
}

/** The result of a call on this thread, if it has one. The next call overwrites it. */
export function callWasm(call: WasmCall): Uint8Array | undefined {
  return invoke(instance ??= new WebAssembly.Instance(wasmModule()), call);
}

/** Makes a call. Workers are given this function as text, so it must use nothing outside itself. */
export function invoke(
  { exports }: WebAssembly.Instance,
  { name, args, room }: WasmCall,
): Uint8Array | undefined {
  const functions = exports as Record<string, (...args: number[]) => number>;
  const memory = exports.memory as WebAssembly.Memory;
  functions.release();
  const numbers = args.map((arg) => {
    if (typeof arg === "number") return arg;
    const address = functions.reserve(arg.byteLength);
    const bytes = new Uint8Array(arg.buffer, arg.byteOffset, arg.byteLength);
    new Uint8Array(memory.buffer).set(bytes, address);
    return address;
  });
  const result = functions.reserve(room);
  const length = functions[name](...numbers, result);
  return length < 0 ? undefined : new Uint8Array(memory.buffer, result, length);
}
