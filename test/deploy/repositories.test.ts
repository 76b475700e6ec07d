import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { currentShipment, endsInHandEdit } from "../../src/cloudflare/deploy/shipment.ts";
import { commitState, updateEnvironment } from "../../src/cloudflare/deploy/state.ts";
import { failsWith, scratch } from "../store/support.ts";
import { publishWall } from "../support/cloudflare-stand-in/shipyard.ts";
import { commitAll, copyReleasedWall, editFile, gitAsOwner } from "../support/owner.ts";

test("a plain folder of a larger repository ships what was built, or what its owner has committed", async () => {
  const outer = scratch();
  const appDir = join(outer, "apps", "[wall]");
  gitAsOwner(outer, "init", "-q");
  const built = await publishWall(appDir);
  expect([(await currentShipment(appDir)).commit, await endsInHandEdit(appDir, built)]).toEqual([built, false]);

  editFile(appDir, "public/index.html", "</h1>", "</h1><p>Be kind.</p>");
  await expect(currentShipment(appDir)).rejects.toThrow(/in none: public\/index\.html\.$/);
  commitAll(outer);
  const edited = await currentShipment(appDir);
  expect(Buffer.from(edited.files["public/index.html"] ?? "").toString()).toContain("Be kind.");
  expect(await endsInHandEdit(appDir, edited.commit)).toBe(true);

  updateEnvironment({ appDir, env: "staging", account: "account" }, () => ({}));
  await commitState(appDir, "Record a deploy");
  expect(gitAsOwner(outer, "status", "--porcelain")).toBe("?? apps/[wall]/deployments.json\n");

  const clone = scratch();
  gitAsOwner(outer, "-c", "core.autocrlf=true", "clone", "-q", ".", clone);
  expect((await currentShipment(join(clone, "apps", "[wall]"))).digest).toBe(edited.digest);
  expect([outer, clone].some((root) => existsSync(join(root, "apps", "[wall]", ".git")))).toBe(false);
});

test("a copy of a clone with CRLF line ends ships as it is committed, and no app ships without a commit", async () => {
  const [origin, clone, copy] = [scratch(), scratch(), scratch()];
  copyReleasedWall(origin);
  await expect(currentShipment(origin)).rejects.toThrow(failsWith("not_committed"));
  commitAll(origin);
  gitAsOwner(origin, "-c", "core.autocrlf=true", "clone", "-q", ".", clone);
  cpSync(clone, copy, { recursive: true });
  expect((await currentShipment(copy)).digest).toBe((await currentShipment(origin)).digest);
});
