import type { Command } from "commander";
import { z } from "zod";
import * as library from "../../src/index.ts";
import { EXIT_FOR_FAULT, EXIT_FOR_STATUS } from "../../src/surfaces/cli/exit-codes.ts";
import { createProgram } from "../../src/surfaces/cli/program.ts";
import { openHost } from "../../src/surfaces/mcp/host.ts";
import { openProject } from "./cli.ts";

function commandFacts(command: Command, path: string): string[] {
  return [
    `command ${path}`,
    ...command.registeredArguments.map((argument, index) => `command ${path} argument ${index} ${argument.name()}`),
    ...command.options.map(({ flags }) => `command ${path} ${flags}`),
    ...command.commands.flatMap((inner) => commandFacts(inner, `${path} ${inner.name()}`)),
  ];
}

/** Each field with its type. A shape that stands in several places is spelt out once, under the first of them. */
function schemaFacts(schema, path: string, seen: Set<string>): string[] {
  const text = JSON.stringify(schema.properties);
  if (text && seen.has(text)) return [`${path}: object`];
  if (text) seen.add(text);
  return [
    ...(schema.type ? [`${path}: ${schema.type}`] : []),
    ...(schema.enum ?? []).map((value) => `${path} = ${value}`),
    ...(schema.anyOf ?? schema.oneOf ?? []).flatMap((option) => schemaFacts(option, path, seen)),
    ...(schema.items ? schemaFacts(schema.items, `${path}[]`, seen) : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => schemaFacts(field, `${path}.${name}`, seen)),
  ];
}

/** What programs can rely on, one fact a line. `demands` are the inputs that a caller must give. */
export async function describeInterface({ briefly = false } = {}) {
  const host = openHost(openProject());
  await host.close();
  const callables = [
    ...Object.entries(library.operations).map(([name, { input, output }]) => ({
      name: `operation ${name}`,
      input: z.toJSONSchema(input, { io: "input", unrepresentable: "any" }),
      output: z.toJSONSchema(output, { unrepresentable: "any" }),
    })),
    ...host.tools.map(({ mcp }) => ({ name: `tool ${mcp.name}`, input: mcp.inputSchema, output: mcp.outputSchema })),
  ];
  const seen = briefly ? new Set<string>() : { has: () => false, add() {} };
  const program = createProgram({ env: {}, out: { write() {} } }, () => async () => {});
  const facts = [
    ...Object.keys(library).map((name) => `export ${name}`),
    ...Object.entries({ ...EXIT_FOR_FAULT, ...EXIT_FOR_STATUS }).map(([name, code]) => `exit ${name} ${code}`),
    ...commandFacts(program, "workerwright"),
    ...callables.flatMap(({ name, input, output }) => [
      ...schemaFacts(input, `${name} in`, seen),
      ...schemaFacts(output, `${name} out`, seen),
    ]),
  ];
  const demands = callables.map(({ name, input }) => [name, input.required ?? []]);
  return { facts: [...new Set(facts)], demands: Object.fromEntries(demands) };
}
