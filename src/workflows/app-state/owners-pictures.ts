import mime from "mime";
import type { Picture } from "../../domain/picture.ts";
import { keepPicture } from "../../store/log/pictures.ts";
import type { Session } from "../engine/session.ts";

const MOST_SHOWN = 6;

/** The pictures that came with the request, such as a mock-up or a logo. */
export async function ownersPictures({ journal, prover }: Session): Promise<Picture[]> {
  const { asked, sorted, vision } = journal.run;
  const files = Object.entries({ ...asked?.attached, ...vision?.files }).flatMap(([path, blob]) => {
    const type = mime.getType(path) ?? "";
    const isPrivate = sorted && !vision?.files?.[path];
    const name = `the owner's ${path.slice("public".length)}${isPrivate ? ", which the app does not serve" : ""}`;
    const text = "A picture that the owner gave. Nothing describes it.";
    return type.startsWith("image/") ? [{ name, text, type, bytes: journal.bytes(blob) }] : [];
  });
  // A mock-up says the most, and is most likely the largest.
  const largest = files.sort((a, b) => b.bytes.length - a.bytes.length).slice(0, MOST_SHOWN);
  return (await prover.redraw(largest)).map((shot) => keepPicture(journal, shot));
}
