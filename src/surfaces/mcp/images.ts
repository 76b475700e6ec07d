import { readFileSync } from "node:fs";
import type { ImageContent, TextContent } from "@modelcontextprotocol/server";
import { PICTURE_TYPE, picturesIn } from "../../domain/picture.ts";
import type { Turn } from "../../domain/turn.ts";

/** The pictures of the turn that `turn_next` gave, each after its name. */
export function imagesOf(turn: Turn | null): (ImageContent | TextContent)[] {
  return picturesIn(turn?.messages ?? []).flatMap(({ name, file }) =>
    file
      ? [
          { type: "text" as const, text: `Picture: ${name}` },
          { type: "image" as const, mimeType: PICTURE_TYPE, data: readFileSync(file, "base64") },
        ]
      : [],
  );
}
