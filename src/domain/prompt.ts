/** A file, as every prompt shows one. */
export const fileBlock = (path: string, text: string): string =>
  `<file path=${JSON.stringify(path)}>\n${text.trimEnd()}\n</file>`;

/** Ends the part of a prompt that is the same for every piece of work in a build, where a provider must be told. */
export const DETAIL_HEADING = "# In detail";
