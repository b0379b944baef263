// The library's remedies name its options, and a command's must name flags.

import type { Command } from "./arguments.ts";

/** Rewords a remedy that names the library's options. */
export function inFlags(message: string, command?: Pick<Command, "flags">): string {
  const chooser = ["tensor", "variable"].find((flag) => command?.flags[flag]);
  return message.replace("{ tensors }", "--tensor").replace("{ overwrite: true }", "--force")
    .replace("{ text }", "--text").replace("{ skipUnreadable: true }", "--skip-unreadable")
    .replace('Name one of "', chooser ? `With --${chooser}, name one of "` : "$&")
    .replace(/\{ fillValue: (\S+) \}/, "--fill-value $1");
}
