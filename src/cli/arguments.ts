// How a command declares its arguments, and how they are parsed.

import { parseArgs } from "node:util";
import { messageOf } from "../io/errors.ts";

/** A mistake in the command line itself. */
export class UsageError extends Error {}

/** A flag. With a `value`, which is its placeholder in the help, it takes one. */
export interface Flag {
  value?: string;
  help: string;
}

/** One command. `run` returns what to print. */
export interface Command {
  name: string;
  summary: string;
  operands: readonly string[];
  flags: Readonly<Record<string, Flag>>;
  examples: readonly string[];
  run(args: Arguments): Promise<string>;
}

/** A parsed command line. Each reader returns `undefined` for a flag that was not given. */
export class Arguments {
  constructor(
    readonly command: string,
    readonly operands: readonly string[],
    private readonly values: Readonly<Record<string, unknown>>,
  ) {}

  has(flag: string): boolean {
    return this.values[flag] !== undefined;
  }

  text(flag: string): string | undefined {
    return this.values[flag] as string | undefined;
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

  mistake(cause: string): UsageError {
    return new UsageError(`Cannot run ${this.command}: ${cause}`);
  }
}

/** Checks `args` against what the command declares. */
export function parseArguments({ name, flags, operands }: Command, args: string[]): Arguments {
  const options = Object.fromEntries(
    Object.entries(flags).map((
      [flag, { value }],
    ) => [flag, { type: value ? "string" : "boolean" } as const]),
  );
  let parsed;
  try {
    parsed = parseArgs({ args: joinNegativeNumbers(args), options, allowPositionals: true });
  } catch (error) {
    const cause = messageOf(error).split(/\.\s/)[0].replace(/^./, (first) => first.toLowerCase());
    throw new UsageError(`Cannot run ${name}: ${cause}`);
  }
  const result = new Arguments(name, parsed.positionals, parsed.values);
  if (parsed.positionals.length === operands.length) return result;
  const count = parsed.positionals.length;
  throw result.mistake(
    `it takes ${operands.join(" and ") || "no file"}, but got ${count} argument${
      count === 1 ? "" : "s"
    }`,
  );
}

/** `parseArgs` would take the value in `--fill-value -999` for a flag. */
function joinNegativeNumbers(args: string[]): string[] {
  return args.join("\0").replace(/(--[a-z-]+)\0(?=-[\d.])/g, "$1=").split("\0").slice(
    0,
    args.length,
  );
}
