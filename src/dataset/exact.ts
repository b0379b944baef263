// Which variables keep every bit, whatever the bound.

import { packingOf } from "../io/cf/conventions.ts";
import { namedAsCoordinate } from "../io/cf/coordinates.ts";
import { textOf } from "../io/cf/variable.ts";
import { ownName } from "../io/dataset/paths.ts";
import type { Dataset, Variable } from "../io/dataset/types.ts";
import { countOf } from "../tensors/shape.ts";

/** Why a variable is exact. */
export type ExactKind = "text" | "coordinate" | "time" | "mask" | "integers" | "scalar";

const DEGREES_OF_PLACE = /^degrees?[_ ]?(n|north|e|east)$/i;
const PLACE_NAMES = /^((grid_)?l(at|ong)itude|projection_[xy]_coordinate)$/;

/** The names that files without the CF conventions' attributes give to each kind. */
const USUAL_NAMES: readonly [ExactKind, RegExp][] = [
  ["coordinate", /^(nav_)?(lat|lon|latitude|longitude)$|_(bnds|bounds|edges)$/i],
  ["time", /^time$/i],
  ["mask", /mask(_|$)/i],
];

/** The kind that a variable's name suggests. It is a guess, so a bound of its own overrides it. */
export function kindByName(name: string): ExactKind | undefined {
  return USUAL_NAMES.find(([, pattern]) => pattern.test(ownName(name)))?.[0];
}

/** The reason for each variable of a dataset that stays exact, by name. */
export function exactVariables({ groups, variables }: Dataset): Map<string, ExactKind> {
  const owners = [...groups, ...variables].map(({ attributes }) => attributes);
  const isNamed = namedAsCoordinate(owners);
  const terms = new Set(owners.flatMap((each) => textOf(each.get("formula_terms")).split(/\s+/)));

  const kindOf = (variable: Variable): ExactKind | undefined => {
    const { name, type, dimensions, shape, attributes } = variable;
    const text = (attribute: string): string => textOf(attributes.get(attribute));
    if (type === "char" || type === "string") return "text";
    if (/\ssince\s/i.test(text("units")) || text("dtype").startsWith("timedelta")) return "time";
    if (
      dimensions.map(ownName).includes(ownName(name)) || isNamed(name) ||
      DEGREES_OF_PLACE.test(text("units")) || PLACE_NAMES.test(text("standard_name")) ||
      // A vertical coordinate's coefficients and their bounds, but not the surface pressure.
      terms.has(ownName(name)) && (shape.length < 2 || shape.length === 2 && shape[1] === 2)
    ) return "coordinate";
    if (
      attributes.has("flag_values") || attributes.has("flag_masks") ||
      text("standard_name").endsWith("_binary_mask")
    ) return "mask";
    // No writer rounds integers that a double cannot hold.
    const canBePacked = /^[iu](8|16|32)$/.test(type);
    if (!type.startsWith("f") && !(canBePacked && packingOf({ ...variable, isNetcdf: false }))) {
      return "integers";
    }
    if (countOf(shape) === 1) return "scalar";
  };
  return new Map(variables.flatMap((variable) => {
    const kind = kindOf(variable);
    return kind ? [[variable.name, kind]] : [];
  }));
}
