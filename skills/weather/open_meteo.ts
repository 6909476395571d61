import type { SkillToolContext } from "../../src/tools/skill_tool_api.ts";

export interface Place {
  name: string;
  latitude: number;
  longitude: number;
  admin1?: string;
  country?: string;
  country_code?: string;
}

const COUNTRY_CODES = new Map([["uk", "gb"], ["usa", "us"], ["uae", "ae"]]);

export async function askOpenMeteo<T>(
  ctx: SkillToolContext,
  endpoint: string,
  query: Record<string, string>,
): Promise<T> {
  const response = await ctx.fetch(`${endpoint}?${new URLSearchParams(query)}`);
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply) return reply;
  const cause = response.status === 429 ? "is limiting requests" : "gave no usable reply";
  const reason = reply?.reason ? `: ${reply.reason}` : "";
  throw new Error(
    `Open-Meteo ${cause} (HTTP ${response.status}${reason}). Tell the user to try again later.`,
  );
}

export function placeName({ name, admin1, country }: Place): string {
  return [...new Set([name, admin1, country])].filter(Boolean).join(", ");
}

async function search(ctx: SkillToolContext, name: string): Promise<Place[]> {
  const endpoint = "https://geocoding-api.open-meteo.com/v1/search";
  return (await askOpenMeteo<{ results?: Place[] }>(ctx, endpoint, { name, count: "20" })).results ?? [];
}

function liesIn(place: Place, region: string): boolean {
  const wanted = region.toLowerCase().replaceAll(".", "");
  if (place.country_code?.toLowerCase() === (COUNTRY_CODES.get(wanted) ?? wanted)) return true;
  return [place.admin1, place.country].some((name) => name?.toLowerCase().startsWith(wanted));
}

/** The places that `location` may mean, likeliest first. */
export async function findPlaces(ctx: SkillToolContext, location: string): Promise<[Place, ...Place[]]> {
  const coordinates = /^(-?\d+(?:\.\d+)?)\s*,\s*(-?\d+(?:\.\d+)?)$/.exec(location);
  if (coordinates) {
    const [latitude, longitude] = [Number(coordinates[1]), Number(coordinates[2])];
    if (Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180) {
      return [{ name: location, latitude, longitude }];
    }
    throw new Error("Give the latitude (-90 to 90) first, then the longitude (-180 to 180).");
  }
  const [first, ...others] = await search(ctx, location);
  if (first) return [first, ...others];

  // The service takes only exact qualifiers, so "London, UK" is matched here.
  const [town = "", ...regions] = location.split(",").map((part) => part.trim());
  const namesakes = regions.length > 0 ? await search(ctx, town) : [];
  const match = namesakes.find((place) => regions.every((region) => liesIn(place, region)));
  if (match) return [match];
  const advice = namesakes.length > 0
    ? `Places of that name: ${namesakes.slice(0, 5).map(placeName).join("; ")}.`
    : 'Check the spelling, or give a nearby town as "Town" or "Town, Country".';
  throw new Error(`No place called "${location}" was found. ${advice}`);
}
