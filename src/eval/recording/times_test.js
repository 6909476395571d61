import assert from "node:assert/strict";
import { maskDurations, maskTimestamps } from "./times.ts";

const start = Date.parse("2026-12-31T23:59:30Z");
const RUN = { start, end: start + 60_000, utc_offset: 330 };

Deno.test("a timestamp of the run is masked, in UTC or the machine's zone, even across midnight", () => {
  for (
    const [text, masked] of [
      ["Thu Dec 31 23:59:45 UTC 2026", "{time}"],
      ["Fri, 01 Jan 2027 00:00:10 GMT", "{time}"],
      ["Date:   Fri Jan 1 05:30:02 2027 +0530", "Date:   {time}"],
      ["at 2027-01-01T05:29:59.120+05:30.", "at {time}."],
      ["0 Jan  1 00:00 made", "0 {time} made"],
      ["log-2026-12-31.txt", "log-{date}.txt"],
      [`${start + 5} ${start / 1000}.25`, "{epoch} {epoch}"],
    ]
  ) assert.equal(maskTimestamps(text, [RUN]), masked);
});

Deno.test("any other time, date or number is data", () => {
  const text = "High water 2026-12-31T06:12:00, low at 00:02, since 2026-12-30, order 1234567890.";
  assert.equal(maskTimestamps(text, [RUN]), text);
});

Deno.test("a measured duration is masked, and a round one is not", () => {
  assert.equal(
    maskDurations("3 passed in 0.12s (41 ms), real 0m1.003s. Boil for 30 seconds."),
    "3 passed in {duration} ({duration}), real {duration}. Boil for 30 seconds.",
  );
});
