const OPENS = /^\s*<([a-z][\w-]*)((?: [^<>]*)?)>\s*$/i;
const FIELD = /^(\s*)<([a-z][\w-]*)>([^<]+)<\/\2>\s*$/i;

/** No HTML element has an underscore in its name, so one that starts a line shows a document written this way. */
const isTagged = (text: string): boolean =>
  /^<([a-z]+_\w+)>\s*$[\s\S]*^<\/\1>/im.test(text.replace(/^```[\s\S]*?^```/gm, ""));

const inWords = (name: string): string => name.replace(/[_-]/g, " ");

/**
 * Specifications written for a model often have tags such as `<core_features>` for headings, and indent what they
 * hold. Rewrites each as a callout, which heads what is inside it.
 */
export function withoutSectionTags(text: string): string {
  if (!isTagged(text)) return text;
  const open: { name: string; margin?: number }[] = [];
  let inFence = false;
  const lines = text.split("\n").map((line) => {
    const section = open.at(-1);
    if (/^\s*```/.test(line)) inFence = !inFence;
    const [, name, attributes] = (!inFence && OPENS.exec(line)) || [];
    if (name && text.includes(`</${name}>`) && !/^(del|s|strike|div)$/.test(name)) {
      open.push({ name });
      return `\n:::section ${inWords(name)}${attributes}\n`;
    }
    if (!section) return line;
    if (!inFence && line.trim() === `</${section.name}>`) {
      open.pop();
      return "\n:::\n";
    }
    const indent = line.search(/\S/);
    if (indent >= 0) section.margin ??= indent;
    const flush = line.slice(Math.max(0, Math.min(indent, section.margin ?? 0)));
    return inFence
      ? flush
      : flush.replace(FIELD, (all, _, field, value) =>
          /^(del|s|strike)$/.test(field) ? all : `\n${inWords(field)}: ${value}\n`,
        );
  });
  return lines.join("\n");
}
