/** The clock that a skill's tools read. It can be set, so that a replayed tool sees the time at which it was recorded. */

const RealDate = Date;
const NOW_AS: Record<string, (time: Temporal.ZonedDateTime) => unknown> = {
  instant: (time) => time.toInstant(),
  zonedDateTimeISO: (time) => time,
  plainDateTimeISO: (time) => time.toPlainDateTime(),
  plainDateISO: (time) => time.toPlainDate(),
  plainTimeISO: (time) => time.toPlainTime(),
};

/**
 * Makes `Date` and `Temporal.Now` read this clock, and gives the function that sets it. The next reading is exactly the
 * time that was set, however long the tool took to start, and the clock runs on from there.
 */
export function installClock(): (time?: number) => void {
  let [start, offset]: [number | undefined, number] = [undefined, 0];
  function now(): number {
    const real = RealDate.now();
    if (start !== undefined) [start, offset] = [undefined, start - real];
    return real + offset;
  }

  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    get: (target, name) => name === "now" ? now : Reflect.get(target, name),
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, subclass) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], subclass),
  });
  for (const [name, convert] of Object.entries(NOW_AS)) {
    const read = (zone = Temporal.Now.timeZoneId()): unknown =>
      convert(Temporal.Instant.fromEpochMilliseconds(now()).toZonedDateTimeISO(zone));
    Object.defineProperty(Temporal.Now, name, { value: read });
  }
  return (time) => void ([start, offset] = [time, 0]);
}
