import type { SkillTool } from "../../src/tools/skill_tool_api.ts";
import { askOpenMeteo, findPlaces, placeName } from "./open_meteo.ts";

type Reading = Record<string, number | null | undefined>;
type Series = { time: string[] } & Record<string, (number | null)[]>;

interface Forecast {
  current?: { time: string } & Reading;
  daily?: Series;
  hourly?: Series;
}

const UNITS = {
  metric: { temperature: "°C", wind: " km/h", rain: " mm", query: {} },
  imperial: {
    temperature: "°F",
    wind: " mph",
    rain: " in",
    query: { temperature_unit: "fahrenheit", wind_speed_unit: "mph", precipitation_unit: "inch" },
  },
};
type Units = typeof UNITS[keyof typeof UNITS];

const WMO_CODES: Record<number, string> = {
  0: "clear sky",
  1: "mainly clear",
  2: "partly cloudy",
  3: "overcast",
  45: "fog",
  48: "freezing fog",
  51: "light drizzle",
  53: "drizzle",
  55: "dense drizzle",
  56: "light freezing drizzle",
  57: "dense freezing drizzle",
  61: "light rain",
  63: "rain",
  65: "heavy rain",
  66: "light freezing rain",
  67: "heavy freezing rain",
  71: "light snow",
  73: "snow",
  75: "heavy snow",
  77: "snow grains",
  80: "light rain showers",
  81: "rain showers",
  82: "violent rain showers",
  85: "light snow showers",
  86: "heavy snow showers",
  95: "thunderstorm",
  96: "thunderstorm with light hail",
  99: "thunderstorm with heavy hail",
};

const CURRENT = "weather_code,temperature_2m,apparent_temperature,relative_humidity_2m,wind_speed_10m";
const HOURLY = "weather_code,temperature_2m,precipitation_probability";
const DAILY = "weather_code,temperature_2m_min,temperature_2m_max,precipitation_sum," +
  "precipitation_probability_max,wind_speed_10m_max";
const HOURS_SHOWN = 48;

/** Leaves out what the service has no value for, so that a gap is never read as zero. */
function describe(reading: Reading, units: Units): string {
  const phrases = [
    ["temperature_2m", "", units.temperature],
    ["apparent_temperature", "feels like ", units.temperature],
    ["temperature_2m_min", "low ", units.temperature],
    ["temperature_2m_max", "high ", units.temperature],
    ["relative_humidity_2m", "humidity ", "%"],
    ["precipitation_sum", "precipitation ", units.rain],
    ["precipitation_probability", "chance of precipitation ", "%"],
    ["precipitation_probability_max", "chance of precipitation ", "%"],
    ["wind_speed_10m", "wind ", units.wind],
    ["wind_speed_10m_max", "wind up to ", units.wind],
  ] as const;
  const figures = phrases.filter(([key]) => typeof reading[key] === "number")
    .map(([key, label, unit]) => `${label}${reading[key]}${unit}`);
  return [WMO_CODES[reading.weather_code ?? -1], ...figures].filter(Boolean).join(", ") || "no data";
}

function readings(series?: Series): [string, Reading][] {
  const { time = [], ...variables } = series ?? {};
  const columns = Object.entries<Series[string]>(variables);
  return time.map((
    at,
    row,
  ) => [at, Object.fromEntries(columns.map(([name, values]) => [name, values[row]]))]);
}

// Models do not know today's date, so the first two days are named.
function dayName(date: string, index: number): string {
  const weekday = new Date(date).toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });
  return `${["Today, ", "Tomorrow, "][index] ?? ""}${weekday} ${date}`;
}

function forecastLines({ current, daily, hourly }: Forecast, units: Units): string[] {
  const thisHour = current?.time.slice(0, 13) ?? "";
  const hours = readings(hourly).filter(([at]) => at >= thisHour).slice(0, HOURS_SHOWN);
  return [
    current ? `Now (${current.time.slice(11)} local time): ${describe(current, units)}` : "Now: no data",
    ...readings(daily).flatMap(([date, day], index) => [
      `${dayName(date, index)}: ${describe(day, units)}`,
      ...hours.filter(([at]) => at.startsWith(date))
        .map(([at, hour]) => `  ${at.slice(11)} ${describe(hour, units)}`),
    ]),
  ];
}

const getWeather: SkillTool<
  { location: string; days?: number; units?: keyof typeof UNITS; hourly?: boolean }
> = {
  name: "get_weather",
  description: "Get the weather now and the daily forecast for a place.",
  readOnly: true,
  parameters: {
    type: "object",
    properties: {
      location: { type: "string", description: 'A town, such as "Oslo" or "Paris, Texas"' },
      days: { type: "integer", maximum: 16, description: "Days to show, counting today. Default 3" },
      units: { type: "string", enum: ["metric", "imperial"], description: "Default metric" },
      hourly: { type: "boolean", description: "Also show the next 48 hours one by one" },
    },
    required: ["location"],
  },
  async run({ location, days = 3, units = "metric", hourly }, ctx) {
    if (!location.trim()) throw new Error("location is empty. Ask the user which place they mean.");
    const [place, ...others] = await findPlaces(ctx, location.trim());
    const forecast = await askOpenMeteo<Forecast>(ctx, "https://api.open-meteo.com/v1/forecast", {
      latitude: String(place.latitude),
      longitude: String(place.longitude),
      timezone: "auto",
      // Models often ask for one day when they mean tomorrow.
      forecast_days: String(Math.max(days, 2)),
      current: CURRENT,
      daily: DAILY,
      ...(hourly ? { hourly: HOURLY } : {}),
      ...UNITS[units].query,
    });
    const namesakes = others.filter(({ name }) => name === place.name).slice(0, 2).map(placeName);
    return [
      `Weather in ${placeName(place)}`,
      ...forecastLines(forecast, UNITS[units]),
      ...(namesakes.length > 0 ? [`Other places of this name: ${namesakes.join("; ")}`] : []),
      "Source: Open-Meteo (open-meteo.com, CC BY 4.0)",
    ].join("\n");
  },
};

export default [getWeather];
