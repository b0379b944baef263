// Follows HDF5's links to the file that holds an object, and to its header there.

import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import * as posix from "node:path/posix";
import type { File } from "npm:h5wasm@0.10.3/node";
import { library, withFile } from "./library.ts";
import { integerAt } from "./object_header.ts";

/** Where an object's header is. */
export interface Home {
  location: string;
  address: number;
}

/** The home of the object at `path`, which the library must have opened, so that no link loops. */
export function homeOf(file: File, path: string): Home {
  const names = path.split("/").filter(Boolean);
  for (let depth = 1; depth <= names.length; depth++) {
    const [link, rest] = [`/${names.slice(0, depth).join("/")}`, names.slice(depth)];
    const soft = library.get_symbolic_link(file.file_id, link);
    if (soft) return homeOf(file, posix.resolve(posix.dirname(link), soft, ...rest));
    const { filename, obj_path: target } = library.get_external_link(file.file_id, link);
    if (!filename) continue;
    const location = linkedFile(file, filename);
    return withFile(
      { path: location, location },
      (other) => homeOf(other, posix.join("/", target, ...rest)),
    );
  }
  const reference = library.create_object_reference(file.file_id, path);
  return { location: file.filename, address: integerAt(reference, 0, reference.length) };
}

/** The file that `file` refers to by `name`, looked for in the places where HDF5 looks. */
export function linkedFile(file: File, name: string): string {
  const folder = dirname(file.filename);
  const places = [name, basename(name)].flatMap((each) => [resolve(folder, each), resolve(each)]);
  return places.find((place) => existsSync(place)) ?? places[0];
}
