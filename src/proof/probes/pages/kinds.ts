import type { ProbeKind } from "../probe.ts";
import { destroying, stalePage } from "./deleting.ts";
import { doubleSubmit } from "./double-submit.ts";
import { formRoundTrip } from "./form-round-trip.ts";
import { layout } from "./layout.ts";
import { lostPage } from "./lost-page.ts";
import { pageFailure } from "./page-failure.ts";
import { signedOut } from "./signed-out.ts";
import { failedRefresh, lostWork } from "./typing.ts";

export const PAGE_PROBE_KINDS: readonly ProbeKind[] = [
  signedOut,
  doubleSubmit,
  pageFailure,
  formRoundTrip,
  failedRefresh,
  lostWork,
  destroying,
  stalePage,
  layout,
  lostPage,
];
