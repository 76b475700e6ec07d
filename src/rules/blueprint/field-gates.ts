import type { Field, Route } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import { when } from "./findings.ts";

const LIMITS = {
  minLength: ["string", "text"],
  maxLength: ["string", "text"],
  min: ["number"],
  max: ["number"],
  maxItems: ["array"],
} satisfies Partial<Record<keyof Field, Field["type"][]>>;

function limitFindings(subject: string, field: Field): Finding[] {
  const { minLength = 0, maxLength = Infinity, min = -Infinity, max = Infinity } = field;
  return [
    ...Object.entries(LIMITS).flatMap(([limit, types]: [string, string[]]) =>
      when(
        limit in field && !types.includes(field.type),
        "field_misplaced",
        `${subject} has ${limit}, which does not fit the type ${field.type}.`,
        `Use it on the type ${types.join(" or ")}, or remove it.`,
      ),
    ),
    ...when(
      minLength > maxLength || min > max,
      "field_misplaced",
      `${subject} has a lower limit above its upper one, so no value fits.`,
      "Correct one of them.",
    ),
  ];
}

function nestingFindings(subject: string, { name }: Field, fields: readonly Field[]): Finding[] {
  return fields.flatMap((outer) => {
    const needed = name.startsWith(`${outer.name}[]`) ? "array" : name.startsWith(`${outer.name}.`) && "object";
    return when(
      needed && outer.type !== needed && outer.type !== "any",
      "field_misplaced",
      `${subject} lies inside ${outer.name}, which has the type ${outer.type}.`,
      `Give ${outer.name} the type ${needed}. Write list[].name for a field of a list's items, and outer.name for an object's.`,
    );
  });
}

/** The limits and the nesting of a body's fields. Only JSON nests: in a form, a dot is part of the name. */
export function checkFields({ id, body }: Route): Finding[] {
  return (body?.fields ?? []).flatMap((field, _, fields) => {
    const subject = `The field ${field.name} of route ${id}`;
    return [
      ...limitFindings(subject, field),
      ...(body?.kind === "json" ? nestingFindings(subject, field, fields) : []),
    ];
  });
}
