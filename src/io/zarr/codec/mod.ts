/**
 * The fewbits codec for zarrita. Like the core, it needs no permission and runs in a browser.
 *
 * @module
 */

export type { CodecConfiguration } from "./settings.ts";
export { type CodecRegistry, registerCodec } from "./zarrita.ts";
