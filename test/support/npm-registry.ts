import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeFiles } from "../../src/store/files/trees.ts";

/** A package's `index.js`, and whatever its manifest has beside a name and the version 1.2.3. */
export type MadePackage = { code: string } & Record<string, unknown>;

/** An npm registry on loopback that holds only these packages. `env` points npm at it and at nothing else. */
export async function startRegistry(packages: Record<string, MadePackage>) {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-test-"));
  const server = createServer((request, response) => {
    const [, name = "", isTarball] = /^\/(.+?)(\.tgz)?$/.exec(decodeURIComponent(request.url ?? "")) ?? [];
    if (!Object.hasOwn(packages, name)) return response.writeHead(404).end("{}");
    const { code, ...fields } = packages[name] as MadePackage;
    const manifest = { name, version: "1.2.3", license: "MIT", ...fields };
    if (isTarball) {
      const files = { "package.json": JSON.stringify(manifest), "index.js": code, LICENSE: `Terms of ${name}` };
      writeFiles(join(dir, "package"), files);
      return response.end(execFileSync("tar", ["-czf", "-", "package"], { cwd: dir }));
    }
    const versions = { "1.2.3": { ...manifest, dist: { tarball: `${url}/${name}.tgz` } } };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ name, "dist-tags": { latest: "1.2.3" }, versions }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const inherited = Object.keys(process.env).filter((name) => /^npm_config_/i.test(name));
  return {
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, ""])),
      HOME: dir,
      USERPROFILE: dir,
      npm_config_registry: url,
      npm_config_noproxy: "127.0.0.1",
      npm_config_cache: join(dir, "cache"),
    },
    close(): void {
      server.close().closeAllConnections();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
