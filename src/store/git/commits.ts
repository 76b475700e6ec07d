import { checkRelativePath, type FileContents } from "../files/trees.ts";
import { AUTHORS, type Git } from "./git.ts";

export type CommitRequest = {
  /** A full name, like `refs/heads/topic`, or one to keep under `refs/workerwright/`. */
  ref: string;
  parent: string | null;
  files: FileContents;
  message: string;
  author?: keyof typeof AUTHORS;
};

type Entry = { mode: string; id: string; path: string };

const isRegular = ({ mode }: Entry): boolean => mode.startsWith("100");

async function listCommit(git: Git, commit: string): Promise<Entry[]> {
  const listing = await git.text(["ls-tree", "-r", "-z", "--end-of-options", commit]);
  return [...listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)].map(([, mode = "", id = "", path = ""]) => ({
    mode,
    id,
    path,
  }));
}

export async function readCommit(git: Git, commit: string): Promise<Record<string, Uint8Array>> {
  const entries = (await listCommit(git, commit)).filter(isRegular);
  const batch = await git.bytes(["cat-file", "--batch=%(objectsize)"], entries.map(({ id }) => `${id}\n`).join(""));
  let at = 0;
  return Object.fromEntries(
    entries.map(({ path }) => {
      const start = batch.indexOf("\n", at) + 1;
      const end = start + Number(batch.toString("latin1", at, start));
      at = end + 1;
      return [path, batch.subarray(start, end)];
    }),
  );
}

export const fullRef = (ref: string): string => (ref.startsWith("refs/") ? ref : `refs/workerwright/${ref}`);

/** One `git fast-import` writes the blobs, trees, commit and ref, and needs neither the index nor the folder. */
export async function writeCommit(git: Git, request: CommitRequest): Promise<string> {
  const { parent, files } = request;
  const ref = fullRef(request.ref);
  if (/\s/.test(ref + (parent ?? ""))) throw new Error(`Not a ref and a commit: ${JSON.stringify([ref, parent])}`);
  const paths = Object.keys(files);
  paths.forEach(checkRelativePath);

  // `files` has no modes, links or submodules. Those that a person committed carry over from the parent.
  const inherited = parent ? await listCommit(git, parent) : [];
  const executable = new Set(inherited.filter(({ mode }) => mode === "100755").map(({ path }) => path));
  const links = inherited.filter((entry) => !isRegular(entry));

  const signature = ({ name, email }: (typeof AUTHORS)["user"]): string =>
    `${name} <${email}> ${Math.floor(Date.now() / 1000)} +0000`;
  const data = (content: string | Uint8Array) => [`data ${Buffer.byteLength(content)}\n`, content, "\n"];
  const stream = [
    `reset ${ref}\ncommit ${ref}\nmark :1\n`,
    `author ${signature(AUTHORS[request.author ?? "factory"])}\ncommitter ${signature(AUTHORS.factory)}\n`,
    ...data(`${request.message.replaceAll("\0", "").trim()}\n`),
    parent ? `from ${parent}\n` : "",
    "deleteall\n",
    ...links.map(({ mode, id, path }) => `M ${mode} ${id} ${JSON.stringify(path)}\n`),
    ...Object.entries(files).flatMap(([path, content]) => [
      `M ${executable.has(path) ? "100755" : "100644"} inline ${JSON.stringify(path)}\n`,
      ...data(content),
    ]),
    "\nget-mark :1\ndone\n",
  ];
  const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
  return (await git.text(["fast-import", "--quiet", "--force", "--done"], input)).trim();
}
