type CronField = { min: number; max: number; names?: string; special?: (value: string) => RegExp };

const WEEKDAYS = "SUN MON TUE WED THU FRI SAT";

/** Cloudflare's dialect: weekdays run from 1 (Sunday) to 7, and the day fields take Quartz's L, W and #. */
const FIELDS: CronField[] = [
  { min: 0, max: 59 },
  { min: 0, max: 23 },
  { min: 1, max: 31, special: (value) => new RegExp(`^(?:L(?:-\\d\\d?)?W?|${value}W)$`) },
  { min: 1, max: 12, names: "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC" },
  {
    min: 1,
    max: 7,
    names: WEEKDAYS,
    special: (value) => new RegExp(`^(?:L|${value}(?:L|#[1-5]))$`),
  },
];

const VALUE = "(\\d+|[A-Z]{3})";
const RANGE = new RegExp(`^(?:\\*|${VALUE}(?:-${VALUE})?)(?:/[1-9]\\d?)?$`);

export function isCron(schedule: string): boolean {
  const parts = schedule.toUpperCase().split(" ");
  return parts.length === FIELDS.length && FIELDS.every((field, index) => fits(parts[index] ?? "", field));
}

function fits(text: string, { min, max, names, special }: CronField): boolean {
  const inRange = (value: string | undefined): boolean =>
    value === undefined || names?.split(" ").includes(value) || (Number(value) >= min && Number(value) <= max);
  return text.split(",").every((item) => (special?.(VALUE).exec(item) ?? RANGE.exec(item))?.slice(1).every(inRange));
}

/** The weekdays of a schedule that numbers them, by name. Most other crons count from 0, and so mean a day later. */
export function numberedWeekdays(schedule: string): string | undefined {
  const weekdays = schedule.split(" ")[4] ?? "";
  const named = weekdays.replace(/(?<![/#\d])[1-7]/g, (day) => WEEKDAYS.split(" ")[Number(day) - 1] ?? day);
  return named === weekdays ? undefined : named;
}
