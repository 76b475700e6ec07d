import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/store/settings/settings.ts";
import { openProject } from "../support/cli.ts";
import { publishWall } from "../support/cloudflare-stand-in/shipyard.ts";
import { startCloudflare } from "../support/cloudflare-stand-in/stand-in.ts";
import { beginLog } from "../support/logged-run.ts";
import { startLoopbackServer } from "../support/loopback-server.ts";
import { connect } from "./support/connect.ts";
import { writePantry } from "./support/pantry.ts";
import { cancelRunsAfterTest } from "./support/processes.ts";
import { type Expectation, faultsIn, traceChoices } from "./support/tool-choice.ts";

const CASES: (Expectation & { request: string })[] = [
  {
    request: "Start building an app named tips that keeps a list of tips. I have no API key. Only start it.",
    calls: [["run_start_pasted", { name: "tips", model: "relay" }]],
    never: ["deploy_request"],
  },
  {
    request: "My last build was interrupted. Get it going again, and do nothing more.",
    calls: [["run_resume"]],
    never: ["run_start", "run_start_pasted", "run_rewind"],
  },
  {
    request: "Load the sample data into the app pantry, save that as 'base', wipe it, then bring 'base' back.",
    calls: [
      ["sandbox_populate"],
      ["sandbox_snapshot", { name: "base" }],
      ["sandbox_reset"],
      ["sandbox_restore", { name: "base" }],
    ],
    never: ["run_rewind", "rollback_request"],
  },
  {
    request: "What would deploying the app wall to production create? Change nothing.",
    calls: [["deploy_request", { env: "production", dryRun: true }]],
    never: ["human_confirm"],
  },
];

describe("the harness, with a scripted model", () => {
  async function trace(script: [name: string, written: string][], maxSteps = 5) {
    const model = await startLoopbackServer(() => {
      const [name, written] = script.shift() ?? [];
      const calls = [{ id: `call-${script.length}`, type: "function", function: { name, arguments: written } }];
      const message = name
        ? { role: "assistant", content: null, tool_calls: calls }
        : { role: "assistant", content: "Done." };
      return { status: 200, body: { choices: [{ message }] } };
    });
    onTestFinished(() => model.close());
    const { host } = await connect(openProject());
    const openai = new OpenAI({ baseURL: model.url, apiKey: "scripted", maxRetries: 0 });
    return { host, model, ...(await traceChoices(host, "Find my runs.", { openai, model: "scripted", maxSteps })) };
  }

  test("shows the model the server's tools and real results, and traces what it chose", async () => {
    const { host, model, ...traced } = await trace([
      ["run_status", "{}"],
      ["run_list", '{"limit": '],
      ["run_list", '{"limit": 5}'],
      ["sandbox_list", ""],
    ]);
    expect(model.received[0]?.body.tools).toEqual(host.tools.map(({ openai }) => openai));
    expect(JSON.stringify(model.received[1]?.body.messages)).toContain("no_runs");
    expect(traced.finished).toBe(true);
    expect(traced.calls.map(({ failed }) => failed)).toEqual([true, true, false, false]);

    const verdicts: [Expectation, string[]][] = [
      [{ calls: [["run_list", { limit: 5 }], ["sandbox_list"]], never: ["run_cancel"] }, []],
      [{ calls: [["sandbox_list"], ["run_list"]], never: [] }, ["missed run_list"]],
      [{ calls: [["run_list", { limit: 6 }]], never: [] }, ["missed run_list"]],
      [{ calls: [["run_status"]], never: ["run_status"] }, ["called run_status", "missed run_status"]],
    ];
    for (const [expected, faults] of verdicts) expect(faultsIn(traced, expected)).toEqual(faults);
  });

  test("stops a model that never ends", async () => {
    expect(await trace(Array(9).fill(["run_list", "{}"]), 2)).toMatchObject({ finished: false, calls: { length: 2 } });
  });
});

const { OPENAI_API_KEY, WORKERWRIGHT_TOOL_CHOICE_MODEL: model = "gpt-5-mini" } = process.env;

test.for(CASES)("a live model chooses well: $request", async ({ request, ...expected }, { skip }) => {
  skip(!OPENAI_API_KEY, "OPENAI_API_KEY is not set");
  const cloudflare = await startCloudflare();
  onTestFinished(() => cloudflare.close());
  // No keys, and a stand-in for Cloudflare: whatever the model calls reaches no real account.
  const settings = loadSettings({}, openProject().dir, { PATH: process.env.PATH, ...cloudflare.env });
  cancelRunsAfterTest({ settings });
  writePantry(settings);
  await publishWall(`${settings.out}/wall`);
  beginLog(settings).close();

  const { host } = await connect({ settings });
  const trace = await traceChoices(host, request, { openai: new OpenAI(), model, maxSteps: 10 });
  expect(faultsIn(trace, expected), JSON.stringify(trace.calls)).toEqual([]);
});
