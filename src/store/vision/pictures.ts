import { realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import type { Vision } from "../../domain/vision.ts";
import { cutMarkdown } from "../../rules/vision/markdown/cut.ts";
import type { Picture } from "../../rules/vision/markdown/inline.ts";
import { isPictureFile } from "../../rules/vision/markdown/syntax.ts";

/**
 * The picture files that a vision shows or links to, each once, by absolute path. A vision may come from someone
 * else, so it can name only files in its own folder or under `cwd`.
 */
export function localPictures(cwd: string, vision: Pick<Vision, "path" | "text">): (Picture & { path: string })[] {
  const folder = dirname(resolve(cwd, vision.path));
  const isWithin = (root: string, path: string): boolean => {
    const way = relative(realpathSync(root), realpathSync(path));
    return !/^\.\.([\\/]|$)/.test(way) && !isAbsolute(way);
  };
  const found = cutMarkdown(vision.text)
    .pictures.filter(({ link }) => isPictureFile(link) && !/^(\w+:|\/\/)|%00/.test(link))
    .map((picture) => ({ ...picture, path: resolve(folder, unescapeUrl(picture.link.replace(/[?#].*/, ""))) }))
    .filter(({ path }) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .filter(({ path }) => isWithin(folder, path) || isWithin(cwd, path));
  return found.filter(({ path }, index) => found.findIndex((other) => other.path === path) === index);
}
