// How a command declares its arguments, and how they are parsed.

import { parseArgs } from "node:util";
import { messageOf } from "../io/errors.ts";
import { counted } from "./terminal.ts";

/** A mistake in the command line itself. */
export class UsageError extends Error {}

/** What a command declares about one flag. */
export interface Flag {
  /** The placeholder for its value in the help, if it takes one. `FILE` marks an input file. */
  value?: string;
  help: string;
  /** Whether the command uses every value when the flag is given more than once. */
  repeats?: boolean;
}

/** One command. `run` returns what to print. */
export interface Command {
  name: string;
  summary: string;
  /** Their placeholders in the help. `OUT` is the file to write, and all others are inputs. */
  operands: readonly string[];
  /** The extension of the kind of file that goes to standard output when `OUT` is `-`. */
  pipedExtension?: string;
  flags: Readonly<Record<string, Flag>>;
  examples: readonly string[];
  run(args: Arguments): Promise<string>;
}

/** A parsed command line. Each reader returns `undefined` for a flag that was not given. */
export class Arguments {
  constructor(
    private readonly command: Command,
    readonly operands: readonly string[],
    private readonly values: Readonly<Record<string, readonly string[] | undefined>>,
  ) {}

  has(flag: string): boolean {
    return this.values[flag] !== undefined;
  }

  /** The last value of a flag. */
  text(flag: string): string | undefined {
    return this.values[flag]?.at(-1);
  }

  /** Every distinct value of a flag that `repeats`, in the order given. */
  all(flag: string): string[] | undefined {
    return this.values[flag] && [...new Set(this.values[flag])];
  }

  number(flag: string): number | undefined {
    const text = this.text(flag);
    if (text === undefined) return undefined;
    if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
    throw this.mistake(`--${flag} takes a number such as 0.01 or 1e-3, not "${text}"`);
  }

  choice<const Choice extends string>(
    flag: string,
    choices: readonly Choice[],
  ): Choice | undefined {
    const text = this.text(flag);
    if (text === undefined) return undefined;
    const choice = choices.find((each) => each === text.toLowerCase());
    if (choice) return choice;
    throw this.mistake(`--${flag} takes one of ${choices.join(", ")}, not "${text}"`);
  }

  /** The one of `flags` that was given, if any. */
  oneOf<const Name extends string>(flags: readonly Name[]): Name | undefined {
    const [given, other] = flags.filter((flag) => this.has(flag));
    if (other) throw this.mistake(`--${given} and --${other} exclude each other`);
    return given;
  }

  /** Warns if a flag of which only the last value is used has several. */
  warnOfRepeats(flag: string): void {
    if (new Set(this.values[flag]).size < 2) return;
    console.warn(`fewbits: --${flag} is given more than once. Only "${this.text(flag)}" is used`);
  }

  /** Throws if any of `flags` was given, since they are only for `what`. */
  refuse(flags: readonly string[], what: string): void {
    const given = flags.find((flag) => this.has(flag));
    if (given) throw this.mistake(`--${given} is only for ${what}`);
  }

  /** The paths that the command is to read, and the one that it is to write. */
  files(): { inputs: string[]; output?: string } {
    const outputAt = this.command.operands.indexOf("OUT");
    const inputs = [
      ...this.operands.filter((_, index) => index !== outputAt),
      ...this.fileFlags().flatMap((flag) => this.all(flag) ?? []),
    ];
    return { inputs, output: this.operands[outputAt] };
  }

  /** The same command line, with these paths for each `-` among its {@link files}. */
  withStreamsAt(stdin: string, stdout: string): Arguments {
    const operands = this.operands.map((path, index) =>
      path !== "-" ? path : this.command.operands[index] === "OUT" ? stdout : stdin
    );
    const values = { ...this.values };
    for (const flag of this.fileFlags()) {
      values[flag] = values[flag]?.map((path) => path === "-" ? stdin : path);
    }
    return new Arguments(this.command, operands, values);
  }

  mistake(cause: string): UsageError {
    return new UsageError(`Cannot run ${this.command.name}: ${cause}`);
  }

  private fileFlags(): string[] {
    const { flags } = this.command;
    return Object.keys(flags).filter((flag) => flags[flag].value === "FILE");
  }
}

/** Checks `args` against what the command declares. */
export function parseArguments(command: Command, args: string[]): Arguments {
  const { positionals, values } = split(command, args);
  const result = new Arguments(command, positionals, values);
  if (positionals.length !== command.operands.length) {
    const expected = command.operands.join(" and ") || "no file";
    throw result.mistake(
      `it takes ${expected}, but got ${counted(positionals.length, "argument")}`,
    );
  }
  for (const flag of Object.keys(values)) {
    if (!command.flags[flag].repeats) result.warnOfRepeats(flag);
  }
  return result;
}

/** The operands, and the values of each flag that was given. */
function split(
  { name, flags }: Command,
  args: string[],
): { positionals: string[]; values: Record<string, string[]> } {
  const options = Object.fromEntries(
    Object.entries(flags).map(([flag, { value }]) =>
      [flag, { type: value ? "string" : "boolean", multiple: true }] as const
    ),
  );
  try {
    const { positionals, values } = parseArgs({
      args: joinNegativeNumbers(args),
      options,
      allowPositionals: true,
    });
    const texts = Object.entries(values).map(([flag, given = []]) => [flag, given.map(String)]);
    return { positionals, values: Object.fromEntries(texts) };
  } catch (error) {
    const cause = messageOf(error).split(/\.\s/)[0].replace(/^./, (first) => first.toLowerCase());
    throw new UsageError(`Cannot run ${name}: ${cause}`);
  }
}

/** `parseArgs` would take the value in `--fill-value -999` for a flag. */
function joinNegativeNumbers(args: string[]): string[] {
  const joined: string[] = [];
  for (const arg of args) {
    const isValue = /^-[\d.]/.test(arg) && /^--[a-z-]+$/.test(joined.at(-1) ?? "");
    joined.push(isValue ? `${joined.pop()}=${arg}` : arg);
  }
  return joined;
}
