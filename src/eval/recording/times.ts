/** Masks what differs between two runs of the same work only because of when, and how fast, each ran. */
import type { Period } from "../trial/record.ts";

const MINUTE = 60_000;
const MINUTES_A_DAY = 24 * 60;

const ISO_DATE = /\d{4}-\d\d-\d\d/.source;
/** As in "Thu Dec 31" and "Thu, 31 Dec 2026", which `date`, `ls` and HTTP headers write. */
const NAMED_DATE = /(?:[A-Z][a-z]{2},? )?(?:[A-Z][a-z]{2} {1,2}\d\d?|\d\d? [A-Z][a-z]{2}(?: \d{4})?)/.source;
const TIME_OF_DAY = /(?<hour>\d\d):(?<minute>\d\d)(?::\d\d(?:[.,]\d{1,9})?)?/.source;
const ZONE_AND_YEAR = /(?:Z| ?[+-]\d\d:?\d\d| [A-Z]{3,4}\b)?(?: \d{4}\b(?: [+-]\d{4})?)?/.source;
const EPOCH = /\b(?<seconds>\d{10})(?:\d{3}|\.\d{1,9})?\b/.source;
const TIMESTAMP = new RegExp(
  `(?:(?:${ISO_DATE}|${NAMED_DATE})[T ])?${TIME_OF_DAY}${ZONE_AND_YEAR}|${ISO_DATE}|${EPOCH}`,
  "g",
);
/** Whole seconds are left alone, since "boil for 30 seconds" is no measurement. */
const DURATION = /\b(?:\d{1,4}m)?\d{1,6}\.\d{1,9} ?(?:m?s|secs?|seconds)\b|\b\d{1,9} ?ms\b/g;

export function periodOf(start: number, end: number = Date.now()): Period {
  return { start, end, utc_offset: -new Date(start).getTimezoneOffset() || 0 };
}

/** A date or a time of day may be written in UTC or in the machine's own zone. */
function isDuring(text: string, parts: Record<string, string | undefined>, period: Period): boolean {
  const { seconds, hour, minute } = parts;
  if (seconds) {
    return Number(seconds) >= Math.floor(period.start / 1000) && Number(seconds) <= period.end / 1000;
  }
  return [0, period.utc_offset * MINUTE].some((offset) => {
    const [start, end] = [period.start + offset, period.end + offset];
    if (!hour) return [start, end].some((time) => new Date(time).toISOString().startsWith(text));
    const [first, last] = [Math.floor(start / MINUTE), Math.floor(end / MINUTE)];
    const written = Number(hour) * 60 + Number(minute);
    return (written - first % MINUTES_A_DAY + MINUTES_A_DAY) % MINUTES_A_DAY <= last - first;
  });
}

/** Masks only the timestamps that fall in one of the periods. Any other, such as a time in a tide table, is data. */
export function maskTimestamps(text: string, periods: Period[]): string {
  return text.replace(TIMESTAMP, (found, ...rest) => {
    const parts = rest.at(-1);
    if (!periods.some((period) => isDuring(found, parts, period))) return found;
    return parts.seconds ? "{epoch}" : parts.hour ? "{time}" : "{date}";
  });
}

export function maskDurations(text: string): string {
  return text.replace(DURATION, "{duration}");
}
