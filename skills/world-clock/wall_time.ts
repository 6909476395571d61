import { DAY, HOUR, MINUTE } from "./clock.ts";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const CLOCK =
  /(?<![\d:.])\d\d?(?:(?:[:.]\d\d){0,2}\s*[ap]\.?m\b\.?|(?::\d\d){1,2})|(?:\b12 )?\b(?:noon|midday|midnight)/;
const RELATIVE_DAYS = new Map([["", 0], ["today", 0], ["tonight", 0], ["tomorrow", 1], ["yesterday", -1]]);

function timeOfDay(text: string): number {
  const spelt = text.replace(/^(12 )?(noon|midday)$/, "12:00").replace(/^(12 )?midnight$/, "0:00");
  const [, hourText, minute = "0", half] =
    /^(\d\d?)(?:[:.h]?([0-5]\d)(?::[0-5]\d)?)?\s*(?:([ap])\.?m\.?)?$/.exec(spelt) ?? [];
  const hour = Number(hourText);
  if (!(half ? hour >= 1 && hour <= 12 : hour <= 23)) {
    throw new Error(`"${text}" is not a time of day. Write it as 15:30 or 3:30pm, with no zone.`);
  }
  return (half ? hour % 12 + (half === "p" ? 12 : 0) : hour) * HOUR + Number(minute) * MINUTE;
}

function calendarDate(text: string, today: Date): (number | undefined)[] {
  const iso = /^(?:[a-z]+day,? )?(\d{4})[-/](\d\d?)[-/](\d\d?)$/.exec(text);
  if (iso) return [Number(iso[1]), Number(iso[2]) - 1, Number(iso[3])];
  const month = MONTHS.findIndex((name) => new RegExp(`\\b${name}`).test(text));
  const day = Number(/\b\d\d?(?!\d)/.exec(text)?.[0]);
  const hasPassed = Date.UTC(today.getUTCFullYear(), month, day) < today.getTime();
  return [Number(/\b\d{4}\b/.exec(text)?.[0] ?? today.getUTCFullYear() + Number(hasPassed)), month, day];
}

/** A weekday, or a date with no year, means the next one. */
function midnightOf(text: string, today: Date): number {
  const weekday = WEEKDAYS.indexOf(text.replace(/^(on|this|next) /, ""));
  const daysAway = weekday < 0
    ? RELATIVE_DAYS.get(text)
    : (weekday - today.getUTCDay() + 7) % 7 || (text.startsWith("next") ? 7 : 0);
  if (daysAway !== undefined) return today.getTime() + daysAway * DAY;

  const [year = NaN, month, day] = calendarDate(text, today);
  const date = new Date(Date.UTC(year, month, day));
  if (date.getUTCMonth() === month && date.getUTCDate() === day) return date.getTime();
  throw new Error(
    `"${text}" is not a clear date. Write it as YYYY-MM-DD, "8 March", "tomorrow" or a weekday.`,
  );
}

/** Takes "9am on 8 March" apart. Anything else beside the clock, such as a zone, stays in it and is refused. */
function clockAndDate(time: string): [clock: string, date?: string] {
  const [, isoDate, isoClock = ""] = /^(\d{4}-\d\d-\d\d)[t ](?:at )?(.*)$/s.exec(time) ?? [];
  if (isoDate) return [isoClock, isoDate];
  const clock = CLOCK.exec(time)?.[0] ?? time;
  const words = time.replace(clock, " ").split(/[\s,]+/).filter((word) => !/^(on|at|the|of|)$/.test(word));
  const isOfDate = (word: string): boolean =>
    /^(this|next|\d[\d/-]*(st|nd|rd|th)?)$/.test(word) || RELATIVE_DAYS.has(word) ||
    [...MONTHS, ...WEEKDAYS].some((name) => word.startsWith(name.slice(0, 3)));
  return words.length > 0 && words.every(isOfDate) ? [clock, words.join(" ")] : [time];
}

/** `now` is the wall time in the zone whose "today" is meant. A date within `time` wins over `date`. */
export function parseWallTime(time: string, date: string, now: number): number {
  const [clock, ownDate] = clockAndDate(time.trim().toLowerCase());
  const today = new Date(now - now % DAY);
  return midnightOf(ownDate ?? date.trim().toLowerCase(), today) + timeOfDay(clock);
}
