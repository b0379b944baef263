// The names that llama.cpp gives the parts of a split model.

const SPLIT_NAME = /^(.*-)\d{5}(-of-(\d{5})\.gguf)$/is;

/** The paths of all parts, given that of any one, or nothing if it is not named like a part. */
export function splitPaths(path: string): string[] | undefined {
  const [, prefix, suffix, count] = SPLIT_NAME.exec(path) ?? [];
  if (!count) return undefined;
  const numbered = (index: number) => `${prefix}${String(index + 1).padStart(5, "0")}${suffix}`;
  return Array.from({ length: Number(count) }, (_, index) => numbered(index));
}
