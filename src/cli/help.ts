// The text of --help, made from what the commands declare.

import type { Command } from "./arguments.ts";

const INPUTS =
  `An input is a safetensors, GGUF, .npy, .npz, NetCDF, HDF5 or raw file, a Zarr store, a model's
folder, or a Hugging Face model written hf:owner/name. A lone - is standard input or output.`;

/** The help for the program as a whole. */
export function overview(commands: readonly Command[]): string {
  return [
    "Usage: fewbits COMMAND [OPTIONS]",
    "How few bits do these numbers need, and what does that cost in accuracy?",
    section("Commands", columns(commands.map((command) => [synopsis(command), command.summary]))),
    INPUTS,
    section("Examples", commands.map(({ examples }) => `fewbits ${examples[0]}`)),
    '"fewbits COMMAND --help" lists the options of a command.',
  ].join("\n\n");
}

/** The help for one command. */
export function commandHelp(command: Command): string {
  const flags = Object.entries(command.flags)
    .map((
      [flag, { value = "", help, repeats }],
    ) => [`--${flag} ${value}`, repeats ? `${help}. May repeat` : help]);
  return [
    `Usage: fewbits ${synopsis(command)} [OPTIONS]`,
    `${command.summary}.`,
    section("Options", columns(flags)),
    section("Examples", command.examples.map((example) => `fewbits ${example}`)),
  ].join("\n\n");
}

function synopsis({ name, operands }: Command): string {
  return [name, ...operands].join(" ");
}

function columns(rows: string[][]): string[] {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `${left.padEnd(width)}  ${right}`);
}

function section(title: string, lines: string[]): string {
  return [`${title}:`, ...lines].join("\n  ");
}
