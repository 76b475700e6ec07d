import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { outcomeOf } from "../../src/workflows/engine/session.ts";
import { openProject } from "../support/cli.ts";
import { releasedPath } from "../support/owner.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { wallPlan } from "../support/wall-app.ts";

// A test cannot fill a disk, so the system's answer about free room is a stand-in.
const disk = vi.hoisted(() => ({ isFull: false }));
vi.mock("node:fs", async (importOriginal) => {
  const fs = await importOriginal<typeof import("node:fs")>();
  return { ...fs, statfsSync: (path: string) => ({ ...fs.statfsSync(path), ...(disk.isFull && { bavail: 1 }) }) };
});

function fillDisk(): void {
  disk.isFull = true;
  onTestFinished(() => {
    disk.isFull = false;
  });
}

test("a disk that fills up stops the run before its next turn, and the run goes on once there is room", async () => {
  const shop = await openWorkshop(
    scriptedTeam({
      "plan/1/1": () => {
        fillDisk();
        return call("submit_plan", wallPlan);
      },
    }),
  );
  const stopped = await shop.build({ planOnly: true });
  expect(endOf(stopped)).toMatch(/^interrupted: disk_full: The disk is full/);
  expect(shop.asked("judge/plan/1/1")).toBeUndefined();

  disk.isFull = false;
  expect(endOf(await shop.resume(stopped.id))).toBe("planned");
  expect(shop.asked("judge/plan/1/1")).toBeDefined();
});

test("verify names a full disk, and does not fail the app", async () => {
  fillDisk();
  expect(await openProject().json("verify", releasedPath("app"))).toMatchObject({
    code: 4,
    value: { error: { code: "disk_full" } },
  });
});

test("SQLite's own word for it is understood, however it is wrapped", () => {
  const database = new DatabaseSync(":memory:");
  onTestFinished(() => database.close());
  let refusal: unknown;
  try {
    database.exec("PRAGMA max_page_count = 2; CREATE TABLE t AS SELECT zeroblob(100000)");
  } catch (error) {
    refusal = error;
  }
  const errors = [
    new Error("Could not save the snapshot", { cause: refusal }),
    new Error("The build workflow failed: SQLITE_FULL: database or disk is full"),
    new Error("The build workflow failed: no such table"),
  ];
  const codes = errors.map((error) => outcomeOf(error, new AbortController().signal).cause?.code);
  expect(codes).toEqual(["disk_full", "disk_full", "internal_error"]);
});
