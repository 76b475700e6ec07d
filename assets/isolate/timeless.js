// Runs first in every isolate. QuickJS has no host to offer; this takes away its clock, time zone and randomness.
{
  const RealDate = Date;
  const refuse = (message) => () => {
    throw new Error(message);
  };
  const noClock = refuse('There is no clock here. Write a template like "{{now+1h:iso}}", or give a time.');
  const noZone = refuse('There is no time zone here. Use a time like "2030-01-31T09:00Z" and the UTC methods.');
  const parse = (text) => (/^\d{4}-\d\d-\d\d(T.*(Z|[+-]\d\d:\d\d))?$/.test(text) ? RealDate.parse(text) : noZone());

  function Timeless(...parts) {
    if (!new.target || parts.length === 0) noClock();
    if (parts.length > 1) noZone();
    const [time] = parts;
    return new RealDate(typeof time === "number" || time instanceof RealDate ? time : parse(String(time)));
  }

  const { prototype } = RealDate;
  for (const name of Object.getOwnPropertyNames(prototype)) {
    if (!/UTC|^(getTime|setTime|valueOf|toISOString|toJSON)$/.test(name)) prototype[name] = noZone;
  }
  Object.assign(prototype, { constructor: Timeless, toString: prototype.toISOString });
  globalThis.Date = Object.assign(Timeless, { prototype, parse, UTC: RealDate.UTC, now: noClock });
  Math.random = refuse('There is no randomness here. Write a template like "{{fresh.name}}".');
}
