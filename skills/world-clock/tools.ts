import type { SkillTool } from "../../src/tools/skill_tool_api.ts";
import {
  formatDuration,
  formatOffset,
  formatWallTime,
  instantsOf,
  offsetAt,
  offsetsAround,
} from "./clock.ts";
import { parseWallTime } from "./wall_time.ts";
import { findZone } from "./zones.ts";

interface Place {
  name: string;
  zone: string;
}

const PLACE = "A city, country or IANA zone";

function locate(name: string): Place {
  return { name: name.trim(), zone: findZone(name.trim()) };
}

function reading({ name, zone }: Place, instant: number): string {
  const offset = offsetAt(zone, instant);
  return `${name}: ${formatWallTime(instant + offset)} [${zone}, ${formatOffset(offset)}]`;
}

function comparison(place: Place, other: Place, instant: number): string[] {
  const lead = offsetAt(other.zone, instant) - offsetAt(place.zone, instant);
  const relation = lead === 0
    ? "has the same time as"
    : `is ${formatDuration(Math.abs(lead))} ${lead > 0 ? "ahead of" : "behind"}`;
  return [reading(place, instant), reading(other, instant), `${other.name} ${relation} ${place.name}.`];
}

function timeNow(place: string, other = ""): string {
  if (["", place.trim()].includes(other.trim())) return reading(locate(place), Date.now());
  return comparison(locate(place), locate(other), Date.now()).join("\n");
}

const getTime: SkillTool<{ place: string; compare_with?: string }> = {
  name: "get_time",
  description: "Get the time right now in a place. Not for a time that the user names.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      place: { type: "string", description: PLACE },
      compare_with: { type: "string", description: "A second place, only if the user named two" },
    },
    required: ["place"],
  },
  run({ place, compare_with }) {
    return timeNow(place, compare_with);
  },
};

const convertTime: SkillTool<{ time: string; from: string; to?: string; date?: string }> = {
  name: "convert_time",
  description: "Convert a given time, on any date, from one place to another.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      time: {
        type: "string",
        description: 'With its date, if one was given: "15:30", "3pm on 8 March 2030"',
      },
      from: { type: "string", description: `Where it is that time. ${PLACE}` },
      to: { type: "string", description: `Where the time is wanted. ${PLACE}` },
      date: { type: "string", description: "If it is not in time. Default today" },
    },
    required: ["time", "from"],
  },
  run({ time, from, to, date = "" }) {
    if (time.trim().toLowerCase() === "now") return timeNow(from, to);
    if (!to) throw new Error('Give "to", the place where the time is wanted, as the user wrote it.');
    const [origin, target] = [locate(from), locate(to)];
    const wallTime = parseWallTime(time, date, Date.now() + offsetAt(origin.zone, Date.now()));
    const [first, second] = instantsOf(origin.zone, wallTime);
    const [before, after] = offsetsAround(origin.zone, wallTime);
    const [asked, shift] = [formatWallTime(wallTime), formatDuration(Math.abs(after - before))];
    if (first === undefined) {
      return [
        `Note: ${asked} does not exist in ${origin.name}, because the clocks go forward ${shift} then.`,
        "Moved forward by as much, it is:",
        ...comparison(origin, target, wallTime - before),
      ].join("\n");
    }
    if (second === undefined) return comparison(origin, target, first).join("\n");
    return [
      `Note: ${asked} happens twice in ${origin.name}, because the clocks go back ${shift} then.`,
      "The first time:",
      ...comparison(origin, target, first),
      "The second time:",
      ...comparison(origin, target, second),
    ].join("\n");
  },
};

// A small model tends to call the first tool whatever was asked, so the one that can do both jobs leads.
export default [convertTime, getTime];
