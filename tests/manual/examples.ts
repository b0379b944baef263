// Finds what can be run on a page of the manual.

/** A program, or the commands of one block. */
export interface Example {
  /** The page and line, as in `docs/files.md:6`. */
  place: string;
  /** TypeScript, to run whole. */
  program?: string;
  commands: Command[];
}

/** A line for a shell. */
export interface Command {
  line: string;
  /** What the page says that it prints. A line of `…` stands for any lines. */
  shown?: string;
}

const BLOCK = /^```(ts|sh|console)\n([^]*?)^```$/gm;
const CALLS_FEWBITS = /(?:^|\| )fewbits /;

/** Leaves out blocks marked `ignore`, other programs' commands, and whatever needs the Hub. */
export function examplesIn(page: string, text: string): Example[] {
  const isOffline = (code: string): boolean => !code.includes("hf:");
  return Array.from(text.matchAll(BLOCK), ({ 1: language, 2: code, index }): Example => {
    const place = `${page}:${text.slice(0, index).split("\n").length}`;
    if (language === "ts") return { place, commands: [], ...isOffline(code) && { program: code } };
    const commands = commandsIn(language, code.replaceAll("\\\n", ""))
      .filter(({ line }) => CALLS_FEWBITS.test(line) && isOffline(line));
    return { place, commands };
  }).filter(({ program, commands }) => program || commands.length > 0);
}

function commandsIn(language: string, code: string): Command[] {
  if (language === "sh") return code.split("\n").map((line) => ({ line }));
  return code.split(/^\$ /m).map((session) => {
    const [line, ...shown] = session.trimEnd().split("\n");
    return { line, shown: shown.join("\n") };
  });
}

/** Whether a command printed what the page shows. */
export function isAsShown(printed: string, shown: string): boolean {
  const pattern = shown.split(/^…$/m).map((part) => RegExp.escape(part)).join("[^]*");
  return new RegExp(`^${pattern}$`).test(printed.trimEnd());
}
