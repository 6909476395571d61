import { offsetAt } from "./clock.ts";
import { OTHER_NAMES, STATES } from "./places.ts";

function simplify(name: string): string {
  return name.normalize("NFD").replace(/\p{M}|[.'’]/gu, "").toLowerCase().replaceAll("&", "and")
    .replace(/[\s_-]+/g, " ").trim().replace(/^the (?!hague)| (standard |daylight )?time( ?zone)?$/g, "");
}

const otherNames = new Map(
  Object.entries(OTHER_NAMES).flatMap(([zone, names]) => names.split(", ").map((name) => [name, zone])),
);
const zoneCities = new Map(
  Intl.supportedValuesOf("timeZone").map((zone) => [simplify(zone.split("/").at(-1) ?? ""), zone]),
);

function isZone(timeZone: string): boolean {
  try {
    offsetAt(timeZone, 0);
    return true;
  } catch {
    return false;
  }
}

function cityZone(name: string): string | undefined {
  return otherNames.get(name) ?? zoneCities.get(name);
}

function stateZones(name: string, withCodes: boolean): string[] {
  const isNamed = (state: string) =>
    state.replace(/ \w+$/, "") === name || (withCodes && state.split(" ").at(-1) === name);
  return Object.entries(STATES).filter(([, states]) => states.split(", ").some(isNamed)).map(([zone]) =>
    zone
  );
}

function countryZones(name: string, withCodes: boolean): string[] {
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
  const countries = new Intl.DisplayNames("en", { type: "region" });
  const wanted = /^(usa?|america)$/.test(name) ? "united states" : name;
  return letters.flatMap((first) => letters.map((second) => first + second))
    .filter((code) => {
      const country = countries.of(code) ?? code;
      return country !== code &&
        (simplify(country) === wanted || (withCodes && code.toLowerCase() === wanted));
    })
    .flatMap((region) => new Intl.Locale("und", { region }).getTimeZones() ?? []);
}

/** Equal for zones whose clocks agree in both winter and summer. */
function clockOf(zone: string): string {
  const year = new Date().getUTCFullYear();
  return [0, 6].map((month) => offsetAt(zone, Date.UTC(year, month))).join();
}

function regionZones(name: string, withCodes: boolean): string[] {
  const states = stateZones(name, withCodes);
  const named = states.length === 0 && otherNames.get(name);
  return named ? [named] : [...states, ...countryZones(name, withCodes)];
}

/** The zone of a city, "city, region", country, abbreviation, UTC offset or IANA name. It never guesses. */
export function findZone(place: string): string {
  const offset = /^(?:utc|gmt)?\s*([+-])\s*(\d\d?):?(\d\d)?$/i.exec(place);
  const literal = offset
    ? `${offset[1]}${offset[2]?.padStart(2, "0")}:${offset[3] ?? "00"}`
    : place.replaceAll(" ", "_");
  if ((offset || place.includes("/")) && isZone(literal)) return literal;

  const [name = "", region] = place.split(",").map(simplify);
  if (/^(local|here)$/.test(name)) return new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const city = cityZone(name);
  if (city && !region) return city;
  // The region decides between namesakes: London, Ontario is not in Europe/London.
  const zones = region ? regionZones(region, true) : regionZones(name, false);
  if (city && zones.some((zone) => clockOf(zone) === clockOf(city))) return city;

  const distinct = [...Map.groupBy(zones, clockOf).values()].flatMap((alike) =>
    alike.find((zone) => zone in OTHER_NAMES) ?? alike[0] ?? []
  );
  const [only, ...others] = distinct;
  if (only && others.length === 0) return only;
  throw new Error(
    only
      ? `"${place}" may be in any of these zones: ${
        distinct.join(", ")
      }. Call again with one, or with a large city.`
      : `"${place}" is not a place that I know. Call again with its IANA zone, such as Europe/Paris or Asia/Kolkata.`,
  );
}
