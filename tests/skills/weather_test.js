import assert from "node:assert/strict";
import { openSkill } from "./harness.js";

const place = (name, admin1, country, country_code, latitude) => ({
  name,
  admin1,
  country,
  country_code,
  latitude,
  longitude: 10,
});
const PLACES = {
  Oslo: [place("Oslo", "Oslo", "Norway", "NO", 59.9)],
  London: [
    place("London", "Ontario", "Canada", "CA", 43),
    place("London", "England", "United Kingdom", "GB", 51.5),
  ],
};
const FORECAST = {
  current: {
    time: "2027-03-05T14:15",
    interval: 900,
    weather_code: 3,
    temperature_2m: 0,
    wind_speed_10m: 12.5,
  },
  daily: {
    time: ["2027-03-05", "2027-03-06", "2027-03-07"],
    weather_code: [3, 63, null],
    temperature_2m_min: [-2.5, 1, null],
    temperature_2m_max: [3, 6.4, null],
    precipitation_probability_max: [null, 85, null],
  },
};
const HOURLY = {
  time: ["2027-03-05T13:00", "2027-03-05T14:00", "2027-03-06T00:00"],
  temperature_2m: [1, 2, 3],
};

const openWeather = (forecast = ({ query }) => ({ ...FORECAST, hourly: query.hourly && HOURLY })) =>
  openSkill("weather", {
    hosts: {
      "geocoding-api.open-meteo.com": ({ query }) => ({
        results: PLACES[query.name],
        generationtime_ms: 0.4,
      }),
      "api.open-meteo.com": forecast,
    },
  });

Deno.test("get_weather names the days, keeps zeros and leaves out missing values", async () => {
  await using skill = await openWeather();
  assert.deepEqual((await skill.text("get_weather", { location: " Oslo " })).split("\n"), [
    "Weather in Oslo, Norway",
    "Now (14:15 local time): overcast, 0°C, wind 12.5 km/h",
    "Today, Friday 2027-03-05: overcast, low -2.5°C, high 3°C",
    "Tomorrow, Saturday 2027-03-06: rain, low 1°C, high 6.4°C, chance of precipitation 85%",
    "Sunday 2027-03-07: no data",
    "Source: Open-Meteo (open-meteo.com, CC BY 4.0)",
  ]);
  const { path, query } = skill.requests[1];
  assert.deepEqual([path, query.latitude, query.timezone, query.forecast_days], [
    "/v1/forecast",
    "59.9",
    "auto",
    "3",
  ]);
});

Deno.test("get_weather asks for imperial units, and shows hours from the present one", async () => {
  await using skill = await openWeather();
  const text = await skill.text("get_weather", {
    location: "Oslo",
    units: "imperial",
    hourly: true,
    days: 1,
  });
  assert.match(text, /12\.5 mph\nToday.*\n {2}14:00 2°F\nTomorrow.*\n {2}00:00 3°F\n/);
  const { query } = skill.requests[1];
  assert.deepEqual([query.temperature_unit, query.wind_speed_unit, query.forecast_days], [
    "fahrenheit",
    "mph",
    "2",
  ]);
});

Deno.test("get_weather tells namesakes apart and takes coordinates", async () => {
  await using skill = await openWeather();
  const weatherIn = (location) => skill.text("get_weather", { location });
  assert.match(await weatherIn("London"), /Other places of this name: London, England, United Kingdom/);
  assert.match(await weatherIn("London, U.K."), /^Weather in London, England/);
  assert.equal(skill.requests.at(-1).query.latitude, "51.5");
  await weatherIn("-33.9, 18.4");
  assert.equal(skill.requests.at(-1).query.latitude, "-33.9");
});

Deno.test("get_weather gives no forecast for a place that it cannot find", async () => {
  await using skill = await openWeather();
  const errorFor = (location) => skill.error("get_weather", { location });
  assert.match(await errorFor("Osloo&count=1"), /No place called "Osloo&count=1".*spelling/);
  assert.equal(skill.requests[0].query.name, "Osloo&count=1");
  assert.match(
    await errorFor("London, France"),
    /Places of that name: London, Ontario, Canada; London, England/,
  );
  assert.match(await errorFor("120, 10"), /latitude \(-90 to 90\) first/);
  assert.match(await errorFor(" "), /Ask the user which place/);
  assert.ok(skill.requests.every(({ path }) => path === "/v1/search"));
});

Deno.test("get_weather reports the service's failures", async () => {
  let reply;
  await using skill = await openWeather(() => reply());
  const failure = (status, reason) => () =>
    Response.json({ error: true, reason }, { status, headers: { "retry-after": "0" } });
  for (
    const [fault, expected] of [
      [
        failure(429, "Daily API request limit exceeded"),
        /limiting requests \(HTTP 429: Daily API request limit/,
      ],
      [failure(400, "Invalid timezone"), /HTTP 400: Invalid timezone/],
      [() => new Response("<h1>Maintenance</h1>"), /no usable reply \(HTTP 200\)/],
    ]
  ) {
    reply = fault;
    assert.match(await skill.error("get_weather", { location: "Oslo" }), expected);
  }
});

Deno.test("get_weather shows what there is of a partial reply", async () => {
  const replies = [{ daily: FORECAST.daily }, { current: FORECAST.current }];
  await using skill = await openWeather(() => replies.shift());
  assert.match(await skill.text("get_weather", { location: "Oslo" }), /Now: no data\nToday, Friday/);
  assert.match(await skill.text("get_weather", { location: "Oslo" }), /wind 12\.5 km\/h\nSource/);
});
