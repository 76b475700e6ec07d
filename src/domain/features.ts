/**
 * What models are asked to do that they were not always asked. A run has every feature, unless it replays an older
 * recording or an older release began it. Each text says what such a run goes without.
 */
export const FEATURES = {
  joint_calibration: "Calibration in two turns. The judge was shown each exemplar in a turn of its own.",
  named_defects: "Named defects. The judge and the reviewer were not asked for them, so none was mended or listed.",
  probe_starts:
    "Starts for probes. The tester was not asked for a scenario where a probe had none, and none that did not run blocked the release.",
  sorted_changes:
    "The sorting of changes. A change to an app went through every stage, on the whole app, and reused no proof.",
  look: "The look. No builder or judge was shown a picture of a page.",
  walk_through: "The walk-through. Nobody used the finished app as its user would.",
  safe_retries:
    "Safe retries. The architect was not made to guard a page's form against a second try after a lost answer.",
  checks_after_rulings:
    "The check after a ruling. A builder was asked to go on even where its files passed as they stood.",
  sound_tallies: "Sound tallies. A race that no app could pass was left for a builder to dispute.",
  sized_walk: "A walk-through sized to the app. The tester had eight answers, however few the pages.",
} as const;

export type Feature = keyof typeof FEATURES;

export const ALL_FEATURES = Object.keys(FEATURES) as Feature[];

type Started = { started: { features?: readonly string[] | undefined } };

export const hasFeature = ({ started }: Started, feature: Feature): boolean =>
  started.features?.includes(feature) ?? false;
