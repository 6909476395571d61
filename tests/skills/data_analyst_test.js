import assert from "node:assert/strict";
import { openSkill } from "./harness.js";

// The expected figures come from pandas, NumPy and SciPy, run on the same rows.
const SALES = ["date,region,units,price"].concat(Array.from({ length: 200 }, (_, n) =>
  [
    new Date(Date.UTC(2023, 0, 1 + 3 * n)).toISOString().slice(0, 10),
    ["North", "South", "East"][n * n % 7 % 3],
    n % 8 === 3 ? "" : n === 50 ? 900 : n * 37 % 53 + Math.floor(n / 4),
    (n * 7919 % 1009 + 5 * n) / 100,
  ].join(","))).join("\n");

const FILES = {
  "sales.csv": SALES,
  "twice.csv": "name,score\nann,1\nbob,2\nann,1\ncy,10\n",
  "names.csv": "name\nann\nbob\nann\n",
  "months.csv": "month,total\nJan,1\nFeb,2\nMar,3\nApr,4\n",
  "noise.csv": "year,up_down,same\n2020,1,5\n2021,9,5\n2022,2,5\n2023,8,5\n",
  "picture.csv": new Uint8Array([0x89, 0x50, 0, 0]),
};

Deno.test("data-analyst in the sandbox", async (test) => {
  await using skill = await openSkill("data-analyst", { files: FILES });
  const stats = (args) => skill.json("compute_stats", { path: "sales.csv", ...args });

  await test.step("read_csv gives types, gaps and sample rows, and flags gaps over 10%", async () => {
    assert.deepEqual(await skill.json("read_csv", { path: "sales.csv", sample_rows: 1 }), {
      path: "sales.csv",
      rows: 200,
      duplicate_rows: 0,
      columns: [
        { name: "date", type: "date", missing: 0, missing_percent: 0, min: "2023-01-01", max: "2024-08-20" },
        { name: "region", type: "text", missing: 0, missing_percent: 0, distinct: 3 },
        { name: "units", type: "number", missing: 25, missing_percent: 12.5, min: 0, max: 900 },
        { name: "price", type: "number", missing: 0, missing_percent: 0, min: 0, max: 19.75 },
      ],
      sample: [{ date: "2023-01-01", region: "North", units: 0, price: 0 }],
      warnings: ['"units" is missing in 25 of 200 rows (12.5%), over 10%.'],
    });
  });

  await test.step("compute_stats gives summaries, outliers and correlations", async () => {
    const { statistics, correlations } = await stats();
    assert.deepEqual(statistics.units, {
      ...{ count: 175, missing: 25, sum: 9731, mean: 55.605714, std: 67.584336 },
      ...{ min: 0, q1: 36, median: 51, q3: 66, max: 900 },
      ...{ outliers: 1, outlier_values: [900], outlier_bounds: [-9, 111] },
    });
    assert.deepEqual(statistics.price, {
      ...{ count: 200, missing: 0, sum: 2008.62, mean: 10.0431, std: 4.116847 },
      ...{ min: 0, q1: 7.1275, median: 10.01, q3: 12.9325, max: 19.75, outliers: 0 },
    });
    assert.deepEqual(correlations, [{ columns: ["units", "price"], r: 0.111572, pairs: 175 }]);
  });

  await test.step("fill_missing uses the median in every figure", async () => {
    const { statistics: { units }, correlations } = await stats({ fill_missing: true });
    assert.deepEqual([units.count, units.sum, units.mean, units.std], [200, 11006, 55.03, 63.215108]);
    assert.equal(correlations[0].r, 0.104119);
  });

  await test.step("group_by ranks groups by their sum, whatever the case of a name", async () => {
    const { groups } = await stats({ columns: "Price", group_by: "REGION" });
    assert.deepEqual(
      groups.map(({ group, rows, columns }) => [group, rows, ...Object.values(columns.price)]),
      [
        ["South", 114, 1151.3, 10.099123, 10.14, 0.94, 19.75],
        ["East", 57, 563.34, 9.883158, 10.21, 2.55, 18.81],
        ["North", 29, 293.98, 10.137241, 9.28, 0, 15.59],
      ],
    );
    assert.deepEqual((await stats({ path: "names.csv", group_by: "name" })).groups, [
      { group: "ann", rows: 2 },
      { group: "bob", rows: 1 },
    ]);
  });

  await test.step("trend_by fits a line and totals each period", async () => {
    const { trends, periods } = await stats({ trend_by: "date" });
    assert.deepEqual(trends, {
      units: { direction: "rising", slope: 1.817515, per: "month", r_squared: 0.023558 },
      price: { direction: "rising", slope: 0.505808, per: "month", r_squared: 0.49126 },
    });
    assert.deepEqual(
      [periods[0], periods.at(-1)].map(({ period, rows, columns }) => [period, rows, columns.price]),
      [
        ["2023-01", 11, { sum: 59.86, mean: 5.441818 }],
        ["2024-08", 7, { sum: 108.52, mean: 15.502857 }],
      ],
    );
    assert.equal((await stats({ path: "months.csv", trend_by: "month" })).trends.total.slope, 1);
  });

  await test.step("a trend claims no direction for noise or a constant", async () => {
    const { trends, correlations } = await stats({ path: "noise.csv", trend_by: "year" });
    assert.deepEqual([trends.up_down.direction, trends.same.direction], ["no clear trend", "flat"]);
    assert.equal(correlations, undefined);
  });

  await test.step("duplicates are reported, and dropped on request", async () => {
    const kept = await stats({ path: "twice.csv" });
    assert.equal(kept.statistics.score.sum, 14);
    assert.match(kept.warnings[0], /Duplicate rows: 1, the first at line 4/);
    assert.equal((await stats({ path: "twice.csv", drop_duplicates: true })).statistics.score.sum, 13);
  });

  await test.step("errors say what to give instead", async () => {
    const error = (args) => skill.error("compute_stats", { path: "sales.csv", ...args });
    assert.match(await error({ columns: "cost" }), /no column "cost". The columns are "date", "region"/);
    assert.match(await error({ columns: "region" }), /line 2 has "North". The number columns are "units"/);
    assert.match(await error({ path: "names.csv" }), /no column of numbers/);
    assert.match(await error({ path: "absent.csv" }), /no file absent.csv/);
    assert.match(await error({ path: "book.xls" }), /Save it as .xlsx or CSV/);
    assert.match(await error({ path: "picture.csv" }), /not text/);
  });

  await test.step("create_chart needs permission to write", async () => {
    const args = { path: "sales.csv", type: "bar", x: "region" };
    assert.match(await skill.error("create_chart", args), /--allow write/);
  });
});
