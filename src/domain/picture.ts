import type { BlobRef } from "./blob-ref.ts";

/** A PNG that a model is shown. The log holds its bytes as a blob, so a turn stays small. */
export type Picture = {
  /** Says what it shows. Prompts and findings refer to it by this. */
  name: string;
  blob: BlobRef;
  width: number;
  height: number;
  /** What a model that cannot see is given instead, such as the page's accessibility tree. */
  text: string;
  /** Only in a turn that the relay hands out: a copy with a name that viewers know. */
  file?: string;
};

/** A picture that is not in a log yet. */
export type Shot = Pick<Picture, "name" | "text"> & { png: Uint8Array };

export const PICTURE_TYPE = "image/png";

export const picturesIn = (messages: readonly { role: string; pictures?: Picture[] }[]): Picture[] =>
  messages.flatMap(({ pictures = [] }) => pictures);
