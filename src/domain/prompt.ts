/** A file, as every prompt shows one. */
export const fileBlock = (path: string, text: string): string =>
  `<file path=${JSON.stringify(path)}>\n${text.trimEnd()}\n</file>`;
