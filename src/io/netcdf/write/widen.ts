// NetCDF has no half floats and no booleans. They are written as the types that hold their values.

import type { Attribute, Attributes } from "../../cf/variable.ts";
import type { Dataset, Values, Variable, VariableType } from "../../dataset/types.ts";
import { type ElementType, viewAs } from "../../elements.ts";

const WIDER: Partial<Record<string, ElementType>> = { f16: "f32", bool: "i8" };

/** The dataset in NetCDF's types. It warns of each variable that changes. */
export function widened(dataset: Dataset): Dataset {
  return {
    ...dataset,
    groups: dataset.groups.map((group) => (
      { ...group, attributes: widenedAttributes(group.attributes) }
    )),
    variables: dataset.variables.map(widenedVariable),
  };
}

/** Values of `type`, in the type that NetCDF stores them as. */
export function widenedValues(type: VariableType, values: Values): Values {
  if (type !== "f16" || Array.isArray(values)) return values;
  return new Uint8Array(new Float32Array(viewAs(values, type) as Float16Array).buffer);
}

function widenedVariable(variable: Variable): Variable {
  const { name, type } = variable;
  const attributes = widenedAttributes(variable.attributes);
  if (WIDER[type]) {
    console.warn(`fewbits writes "${name}" as ${WIDER[type]}: NetCDF has no ${type}`);
  }
  // By this, xarray makes booleans of them again.
  if (type === "bool") attributes.set("dtype", { type: "text", values: ["bool"] });
  return { ...variable, type: WIDER[type] ?? type, attributes };
}

function widenedAttributes(attributes: Attributes): Map<string, Attribute> {
  return new Map(Array.from(attributes, ([name, attribute]) => [
    name,
    { ...attribute, type: WIDER[attribute.type] ?? attribute.type } as Attribute,
  ]));
}
