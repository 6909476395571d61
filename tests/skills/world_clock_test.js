import assert from "node:assert/strict";
import { OTHER_NAMES, STATES } from "../../skills/world-clock/places.ts";
import { parseWallTime } from "../../skills/world-clock/wall_time.ts";
import { findZone } from "../../skills/world-clock/zones.ts";
import { openSkill } from "./harness.js";

Deno.test("findZone reads places as people name them", () => {
  const zones = {
    "Tokyo": "Asia/Tokyo",
    "mumbai": "Asia/Kolkata",
    "Beijing, China": "Asia/Shanghai",
    "San Francisco, CA, USA": "America/Los_Angeles",
    "São Paulo": "America/Sao_Paulo",
    "St. John's": "America/St_Johns",
    "America/New York": "America/New_York",
    "Pacific Standard Time": "America/Los_Angeles",
    "the Netherlands": "Europe/Amsterdam",
    "The Hague": "Europe/Amsterdam",
    "London, UK": "Europe/London",
    "London, Ontario": "America/Toronto",
    "Toronto, CA": "America/Toronto",
    "Portland, Oregon": "America/Los_Angeles",
    "Buffalo, NY": "America/New_York",
    "El Paso, Texas": "America/Denver",
    "Washington, D.C.": "America/New_York",
    "Spokane, Washington": "America/Los_Angeles",
    "San Jose, Costa Rica": "America/Costa_Rica",
    "UTC+5:30": "+05:30",
    "GMT-8": "-08:00",
  };
  for (const [place, zone] of Object.entries(zones)) assert.equal(findZone(place), zone, place);
});

Deno.test("findZone asks when a place is unknown or spans zones", () => {
  for (const place of ["Atlantis", "Springfield", "Sydney, Nova Scotia", "Mars/Olympus", "UTC+99", ""]) {
    assert.throws(() => findZone(place), /Call again with its IANA zone/, place);
  }
  for (const place of ["Australia", "USA", "Paris, Texas", "Georgia"]) {
    assert.throws(() => findZone(place), /may be in any of these zones/, place);
  }
});

Deno.test("the place tables hold only real zones, and no name twice", () => {
  for (const zone of Object.keys({ ...OTHER_NAMES, ...STATES })) assert.equal(findZone(zone), zone);
  const names = Object.values(OTHER_NAMES).flatMap((list) => list.split(", "));
  assert.equal(new Set(names).size, names.length);
});

Deno.test("parseWallTime reads times and dates, and refuses unclear ones", () => {
  const friday = Date.parse("2027-03-05T22:00Z");
  for (
    const [time, date, expected] of [
      ["3pm", "", "2027-03-05T15:00"],
      ["12:30 a.m.", "Tomorrow", "2027-03-06T00:30"],
      ["12 PM", "friday", "2027-03-05T12:00"],
      ["noon", "next Friday", "2027-03-12T12:00"],
      ["9.05", "July 4th", "2027-07-04T09:05"],
      ["09:00:00", "2 January", "2028-01-02T09:00"],
      ["17", "Monday, 1 June 2026", "2026-06-01T17:00"],
      ["2026-11-01T01:30", "", "2026-11-01T01:30"],
      ["9am on 16 March 2027", "", "2027-03-16T09:00"],
      ["March 16th, 2027 at 9:15 p.m.", "today", "2027-03-16T21:15"],
      ["tomorrow at noon", "", "2027-03-06T12:00"],
      ["14:30 2027-04-01", "", "2027-04-01T14:30"],
      ["9:24 AM on Sunday 2026-12-27", "", "2026-12-27T09:24"],
      ["9:24", "Sunday, 2026-12-27", "2026-12-27T09:24"],
    ]
  ) assert.equal(parseWallTime(time, date, friday), Date.parse(`${expected}Z`), `${time} ${date}`);
  for (const time of ["25:00", "13pm", "9:75", "soon", "", "3pm PST", "9am PST on 16 March"]) {
    assert.throws(() => parseWallTime(time, "", friday), /not a time of day/, time);
  }
  for (const date of ["03/04/2027", "2027-02-30", "2027-13-01", "March", "someday"]) {
    assert.throws(() => parseWallTime("9:00", date, friday), /not a clear date/, date);
  }
});

Deno.test("convert_time follows daylight saving and reports gaps and repeats", async () => {
  await using skill = await openSkill("world-clock");
  const convert = (time, date, from = "New York", to = "London") =>
    skill.text("convert_time", { time, date, from, to });
  assert.equal(
    await convert("9pm", "2026-01-15", "San Francisco", "Kathmandu"),
    "San Francisco: 21:00 (9:00 PM) on Thursday 2026-01-15 [America/Los_Angeles, UTC-08:00]\n" +
      "Kathmandu: 10:45 (10:45 AM) on Friday 2026-01-16 [Asia/Kathmandu, UTC+05:45]\n" +
      "Kathmandu is 13 hours 45 minutes ahead of San Francisco.",
  );
  assert.match(await convert("9:00", "2026-03-07"), /London: 14:00/);
  assert.match(await convert("9:00", "2026-03-08"), /London: 13:00/);
  assert.match(await convert("2:30", "2026-03-08"), /does not exist.*New York: 03:30.*London: 07:30/s);
  assert.match(
    await convert("1:30", "2026-11-01"),
    /happens twice.*London: 05:30.*second time.*London: 06:30/s,
  );
  assert.match(await convert("2:15", "2026-10-04", "Lord Howe"), /does not exist.*forward 30 minutes/);
});

Deno.test("get_time reads the real clock", async () => {
  await using skill = await openSkill("world-clock");
  const start = Date.now();
  const text = await skill.text("get_time", { place: "Tokyo", compare_with: "Mumbai" });
  const [, time, date] = /^Tokyo: (\S+) .* (\S+) \[Asia\/Tokyo, UTC\+09:00\]/.exec(text);
  const shown = Date.parse(`${date}T${time}+09:00`);
  assert.ok(shown > start - 60_000 && shown <= Date.now(), text);
  assert.match(text, /Mumbai is 3 hours 30 minutes behind Tokyo\.$/);
});

Deno.test("convert_time also tells the time now, and asks for a second place only to convert", async () => {
  await using skill = await openSkill("world-clock");
  const start = Date.now();
  for (const to of [undefined, "", "Tokyo"]) {
    const text = await skill.text("convert_time", { time: "Now", from: "Tokyo", to });
    const [, time, date] = /^Tokyo: (\S+) .* (\S+) \[Asia\/Tokyo, UTC\+09:00\]$/.exec(text);
    const shown = Date.parse(`${date}T${time}+09:00`);
    assert.ok(shown > start - 60_000 && shown <= Date.now(), text);
  }
  assert.match(
    await skill.text("convert_time", { time: "now", from: "Tokyo", to: "Mumbai" }),
    /Mumbai is 3 hours 30 minutes behind Tokyo\.$/,
  );
  await assert.rejects(skill.text("convert_time", { time: "3pm", from: "Tokyo" }), /Give "to"/);
});
