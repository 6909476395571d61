import type { Reading } from "./reading.ts";

export const DAY = 86_400_000;

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const TIME =
  /(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)?$/i;
const YEAR_FIRST = /^(\d{4})(?:([-/.])(\d\d?)\2(\d\d?)|[-/](\d\d))$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(?:[a-z]+, )?(\d\d?)(?:st|nd|rd|th|\.)?[- /]([a-z]{3,9})\.?,?[- /](\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^(?:[a-z]+, )?([a-z]{3,9})\.?[- ](?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4})$/i;

/** Milliseconds since 1970. A time with no zone is taken as UTC, so the machine's zone never matters. */
export function readDate(text: string): Reading | undefined {
  if (text.length < 6 || text.length > 48) return undefined;
  const time = text.includes(":") ? TIME.exec(text) : null;
  const days = readDay(time ? text.slice(0, time.index) : text);
  if (!days) return undefined;
  const offset = time ? sinceMidnight(time) : 0;
  const first = days[0] + offset;
  const second = days[1] + offset;
  return Number.isNaN(first) && Number.isNaN(second) ? undefined : { kind: "date", first, second, unit: "" };
}

/** The day-first and the month-first reading. */
function readDay(text: string): [number, number] | undefined {
  const only = (day: number): [number, number] => [day, day];
  let match = YEAR_FIRST.exec(text);
  if (match) return only(midnight(match[1], Number(match[3] ?? match[5]), match[4]));
  if ((match = YEAR_LAST.exec(text))) {
    const [, left, separator, right, year] = match;
    const dayFirst = midnight(year, Number(right), left);
    if (separator !== ".") return [dayFirst, midnight(year, Number(left), right)];
    // Dots are written only day first, and 1.2.10 is a version number.
    return text.length < 8 ? undefined : only(dayFirst);
  }
  if ((match = DAY_THEN_NAME.exec(text))) return only(midnight(match[3], monthNumber(match[2]), match[1]));
  if ((match = NAME_THEN_DAY.exec(text))) return only(midnight(match[3], monthNumber(match[1]), match[2]));
}

function monthNumber(name = ""): number {
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

function midnight(yearText = "", month: number, dayText = "1"): number {
  // Two-digit years turn at 69, as in POSIX.
  const century = yearText.length > 2 ? 0 : Number(yearText) < 69 ? 2000 : 1900;
  const year = century + Number(yearText);
  const day = Number(dayText);
  const time = Date.UTC(year, month - 1, day);
  const exists = year >= 1000 && month >= 1 && month <= 12 && day >= 1 &&
    (day <= 28 || time < Date.UTC(year, month));
  return exists ? time : NaN;
}

function sinceMidnight(
  [, hour, minute, second, half, sign, zoneHours, zoneMinutes]: RegExpExecArray,
): number {
  if (Number(hour) > 24 || Number(minute) > 59) return NaN;
  const hours = half ? Number(hour) % 12 + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  const zone = (sign === "-" ? -1 : 1) * (Number(zoneHours ?? 0) * 60 + Number(zoneMinutes ?? 0));
  return ((hours * 60 + Number(minute) - zone) * 60 + Number(second ?? 0)) * 1000;
}

/** Spreadsheets count days from 30 December 1899. */
export function fromSerial(days: number): number {
  return Math.round((days - 25_569) * DAY);
}

export function formatDate(time: number): string {
  return new Date(time).toISOString().slice(0, time % DAY === 0 ? 10 : 19).replace("T", " ");
}
