// A "wall time" is what a clock in some zone reads, held as the instant at which a UTC clock reads the same.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** How far the zone is ahead of UTC at that instant, in milliseconds. */
export function offsetAt(timeZone: string, instant: number): number {
  const text = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(instant);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(text) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/** The offsets in force a day before and a day after, which differ around a clock change. */
export function offsetsAround(zone: string, wallTime: number): [number, number] {
  return [offsetAt(zone, wallTime - DAY), offsetAt(zone, wallTime + DAY)];
}

/** When the zone's clocks read `wallTime`: never if they skip it, and twice if they go back over it. */
export function instantsOf(zone: string, wallTime: number): number[] {
  return [...new Set(offsetsAround(zone, wallTime))]
    .filter((offset) => offsetAt(zone, wallTime - offset) === offset)
    .map((offset) => wallTime - offset);
}

export function formatWallTime(wallTime: number): string {
  const format = (options: Intl.DateTimeFormatOptions) =>
    new Date(wallTime).toLocaleString("en-US", { ...options, timeZone: "UTC" }).replace(/\s/g, " ");
  const iso = new Date(wallTime).toISOString();
  return `${iso.slice(11, 16)} (${format({ timeStyle: "short" })}) on ${format({ weekday: "long" })} ${
    iso.slice(0, 10)
  }`;
}

export function formatOffset(offset: number): string {
  return `UTC${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}

export function formatDuration(duration: number): string {
  const counts = Object.entries({ hour: Math.floor(duration / HOUR), minute: duration % HOUR / MINUTE });
  return counts.filter(([, count]) => count > 0)
    .map(([unit, count]) => `${count} ${unit}${count === 1 ? "" : "s"}`).join(" ");
}
