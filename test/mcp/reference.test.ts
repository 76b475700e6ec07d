import type { Tool } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import type { PlainSchema } from "../../src/agents/tool-schema.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import { openHost } from "../../src/surfaces/mcp/host.ts";
import { openProject } from "../support/cli.ts";

const PREFACE = `# MCP tools

Generated from the tools' definitions by \`npm test -- test/mcp/reference --update\`. [MCP](mcp.md) has the setup and the
conventions. The server's \`tools/list\` has the whole input and output schemas.`;

function typeOf({ type = "any", enum: values, items, anyOf }: PlainSchema): string {
  if (values) return values.map((value) => `\`${value}\``).join(", ");
  if (anyOf) return anyOf.map(typeOf).join(" or ");
  return items ? `list of ${typeOf(items)}` : type;
}

function section({ name, description, inputSchema, outputSchema, annotations = {} }: Tool): string {
  const { properties = {}, required = [] } = inputSchema as PlainSchema;
  const rows = Object.entries(properties).map(([key, schema]) => {
    const cells = [
      `\`${key}\`${required.includes(key) ? " (required)" : ""}`,
      typeOf(schema),
      schema.description ?? "",
    ];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  });
  const fields = Object.keys(outputSchema?.properties ?? {}).filter((key) => key !== "clipped");
  const hints = [
    annotations.readOnlyHint && "Read-only.",
    annotations.destructiveHint && "Destructive.",
    annotations.openWorldHint && "Reaches outward.",
    `Returns ${fields.map((key) => `\`${key}\``).join(", ")}.`,
  ];
  const table = rows.length > 0 && ["| Argument | Type | Meaning |", "|---|---|---|", ...rows].join("\n");
  return [`## ${name}`, description, table, hints.filter(Boolean).join(" ")].filter(Boolean).join("\n\n");
}

test("docs/mcp-tools.md says what the definitions say", async () => {
  const host = openHost(openProject());
  await host.close();
  const page = [PREFACE, ...host.tools.map(({ mcp }) => section(mcp))].join("\n\n");
  await expect(`${page}\n`).toMatchFileSnapshot(packagePath("docs", "mcp-tools.md"));
});
