// Times in words: a moment in a show, when a run next starts, and how it repeats.

const DAY_MS = 86_400_000;

/** By their numbers in a cron line. */
export const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
/** Those numbers, from Monday on. */
export const WEEK = [1, 2, 3, 4, 5, 6, 0];

/** "2.5 s", "1:02.5" or "1:00:00". @param {number} seconds @param {number} [digits] Without it, those that it needs. */
export function clockText(seconds, digits) {
  const rounded = Number(seconds.toFixed(digits ?? 3));
  const written = (/** @type {number} */ it) =>
    digits === undefined ? String(Number(it.toFixed(3))) : it.toFixed(digits);
  if (rounded < 60) return `${written(rounded)} s`;
  const [hours, minutes, rest] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60, rounded % 60];
  const start = hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
  return `${start}:${rest < 10 ? "0" : ""}${written(rest)}`;
}

export function localZone() {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** @param {string} zone */
export function zoneTitle(zone) {
  return zone.replaceAll("_", " ");
}

/** What a zone's clocks show at an instant, such as "2030-01-31T20:00:00". @param {number} instant @param {string} timeZone */
export function wallTime(instant, timeZone) {
  // Sweden writes its dates as ISO 8601 does.
  return new Date(instant).toLocaleString("sv", { timeZone }).replace(" ", "T");
}

/**
 * The instant at which a zone's clocks show a time. Of two it is the first, and a time that they skip comes late.
 * @param {string} wall @param {string} zone
 */
export function instantOf(wall, zone) {
  const asUtc = Date.parse(`${wall}Z`);
  const shownAt = (/** @type {number} */ instant) => Date.parse(`${wallTime(instant, zone)}Z`);
  const guesses = [asUtc - DAY_MS, asUtc + DAY_MS].map((near) => asUtc - (shownAt(near) - near));
  return guesses.find((it) => shownAt(it) === asUtc) ?? guesses[0];
}

/** @param {string} time Such as "20:00". @param {number[]} days */
export function cronLine(time, days = WEEK) {
  const [hour, minute] = time.split(":").map(Number);
  return `${minute} ${hour} * * ${days.length === WEEK.length ? "*" : days.toSorted().join()}`;
}

/** @param {Date} date */
function timeOfDay(date, timeZone = localZone()) {
  return date.toLocaleTimeString([], { timeStyle: date.getSeconds() ? "medium" : "short", timeZone });
}

/** "today at 20:00", by this browser's clock. @param {string} time In RFC 3339. */
export function describeMoment(time, now = new Date()) {
  const date = new Date(time);
  const days = Math.round((new Date(date).setHours(0, 0, 0, 0) - new Date(now).setHours(0, 0, 0, 0)) / DAY_MS);
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const day =
    ["today", "tomorrow"][days] ??
    `on ${date.toLocaleDateString([], { weekday: "long", day: "numeric", month: "long", year })}`;
  return `${day} at ${timeOfDay(date)}`;
}

/** "Every day at 20:00". A line that says more than a time and weekdays is given as it is. @param {string} line */
function describeCron(line) {
  const [, minute, hour, days] =
    /^(\d+) (\d+) \* \* (\*|[0-7](?:-[0-7])?(?:,[0-7](?:-[0-7])?)*)$/.exec(line.trim()) ?? [];
  const ranges = (days === "*" ? "0-6" : (days ?? "")).split(",").map((it) => it.split("-").map(Number));
  if (!days || ranges.some(([from, to]) => from > to)) return `By the cron line “${line}”`;
  // Sunday is both 0 and 7.
  const chosen = WEEK.filter((day) =>
    ranges.some(([from, to = from]) => [day, day + 7].some((it) => it >= from && it <= to)),
  );
  const usual = { [WEEK.join()]: "day", "1,2,3,4,5": "Monday to Friday" }[chosen.join()];
  const names = usual ?? new Intl.ListFormat("en-GB").format(chosen.map((it) => WEEKDAYS[it]));
  return `Every ${names} at ${timeOfDay(new Date(Date.UTC(2000, 0, 1, Number(hour), Number(minute))), "UTC")}`;
}

/** @param {{start_at: string, repeat: string | null, zone: string | null, next: string | null}} run */
export function describeSchedule({ start_at, repeat, zone, next }) {
  if (!repeat) return `Once, ${describeMoment(start_at)}.`;
  const isAbroad = !!zone && zone !== localZone();
  const rule = `${describeCron(repeat)}${isAbroad ? ` (${zoneTitle(zone)})` : ""}.`;
  return next ? `${rule} Next ${describeMoment(next)}${isAbroad ? " your time" : ""}.` : rule;
}
