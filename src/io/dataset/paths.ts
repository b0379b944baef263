// The paths that name a dataset's groups, dimensions and variables. The root's is empty.

/** The path of the group that holds `path`. */
export function groupOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** The last part of a path. */
export function ownName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The path of a member of a group. */
export function pathIn(group: string, name: string): string {
  return group === "" ? name : `${group}/${name}`;
}

/** Whether `path` is `group` itself, or lies in it at any depth. */
export function isWithin(path: string, group: string): boolean {
  return group === "" || `${path}/`.startsWith(`${group}/`);
}
