// The check on the options that list what a study is to try.

/** Throws unless the option `name` is a list with something in it, or is left out. */
export function assertList(
  action: string,
  name: string,
  list: ArrayLike<unknown> | undefined,
): void {
  if (list === undefined || typeof list === "object" && list?.length > 0) return;
  throw new TypeError(
    `Cannot ${action}: ${name} must be a list of one or more, not ${JSON.stringify(list)}`,
  );
}
