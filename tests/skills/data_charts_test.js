import assert from "node:assert/strict";
import * as fc from "fast-check";
import { numberAxis } from "../../skills/data-analyst/charts/axes.ts";
import { createChart } from "../../skills/data-analyst/charts/chart.ts";
import { openSkill } from "./harness.js";

const SALES =
  "date,region,units,price\n2024-01-01,North,2,0.1\n2024-01-01,South,4,0.3\n2024-02-01,North,10,0.35\n";

async function draw(text, args) {
  let svg;
  const ctx = { readChunks: () => [text], writeFile: (_path, content) => void (svg = content) };
  const result = await createChart({ path: "data.csv", ...args }, ctx);
  assert.doesNotMatch(svg, /NaN|Infinity|undefined/);
  return { ...result, svg };
}

const attribute = (svg, pattern) => [...svg.matchAll(pattern)].map((match) => Number(match[1]));
const table = (header, count, row) => [header, ...Array.from({ length: count }, (_, n) => row(n))].join("\n");

Deno.test("create_chart writes a new file and never replaces one, the input included", async () => {
  const files = { "sales.csv": SALES, "data.svg": SALES, "link.svg": { link: "sales.csv" } };
  await using skill = await openSkill("data-analyst", { files, grants: { write: true } });
  const bar = { path: "sales.csv", type: "bar", x: "region", y: "units" };
  const saved = async (args) => (await skill.json("create_chart", { ...bar, ...args })).chart;
  assert.deepEqual([await saved(), await saved()], ["sales-bar.svg", "sales-bar-2.svg"]);
  assert.match(skill.space.read("sales-bar.svg"), /^<svg xmlns=[^]*Total units by region[^]*<\/svg>\n$/);
  assert.match(await skill.error("create_chart", { ...bar, output: "sales.csv" }), /must end in .svg/);
  assert.equal(await saved({ output: "link.svg" }), "link-2.svg");
  assert.equal(await saved({ path: "data.svg", output: "./data.svg" }), "./data-2.svg");
  assert.deepEqual([skill.space.read("sales.csv"), skill.space.read("data.svg")], [SALES, SALES]);
});

Deno.test("bars combine rows and are drawn in proportion", async () => {
  const { bars, svg } = await draw(SALES, { type: "bar", x: "region", y: "units" });
  assert.deepEqual(bars, [{ x: "North", y: 12 }, { x: "South", y: 4 }]);
  const [north, south] = attribute(svg, /height="([\d.]+)" fill="#0072b2"/g);
  assert.ok(Math.abs(north / south - 3) < 0.01);
  assert.equal((await draw(SALES, { type: "bar", x: "region", y: "units", aggregate: "mean" })).bars[0].y, 6);
  assert.equal((await draw(SALES, { type: "bar", x: "region" })).bars[0].y, 2);
});

Deno.test("a line runs in order of time, with a legend for groups", async () => {
  const shuffled =
    "date,region,units\n2024-03-01,North,5\n2024-01-01,North,2\n2024-01-01,North,1\n2024-02-01,South,9\n";
  const { lines, svg } = await draw(shuffled, { type: "line", x: "date", y: "units", group_by: "region" });
  assert.deepEqual([lines[0].first, lines[0].last], [{ x: "2024-01", y: 3 }, { x: "2024-03", y: 5 }]);
  assert.match(svg, />North<\/text>[^]*>South<\/text>/);
});

const ORDERS = `date,region,units
2024-03-05,North,7
2023-12-31 23:30,North,1
2024-01-01,North,2
2024-01-01,South,4
2024-01-31 08:00,North,12
,North,100
`;

Deno.test("a period combines the rows of each day, month or year", async () => {
  const line = (args) => draw(ORDERS, { type: "line", x: "date", y: "units", ...args });
  const month = await line({ period: "month" });
  assert.deepEqual([month.period, month.shows], ["month", "total units by month"]);
  assert.match(month.notes.join(), /first and last month may be incomplete/);
  assert.deepEqual(month.lines, [{
    name: "units",
    points: 3,
    first: { x: "2023-12", y: 1 },
    last: { x: "2024-03", y: 7 },
    lowest: { x: "2023-12", y: 1 },
    highest: { x: "2024-01", y: 18 },
  }]);
  assert.deepEqual(month.svg.match(/(?<=>)202[\d-]+(?=<)/g), ["2023-12", "2024-01", "2024-02", "2024-03"]);
  const [day] = (await line({ period: "day" })).lines;
  assert.deepEqual([day.points, day.highest], [4, { x: "2024-01-31", y: 12 }]);
  for (const [aggregate, y] of Object.entries({ sum: 25, mean: 6.25, median: 5.5, count: 4 })) {
    assert.deepEqual((await line({ period: "year", aggregate })).lines[0].last, { x: "2024", y });
  }
  const { lines } = await line({ period: "year", group_by: "region" });
  assert.deepEqual(lines.map(({ name, last }) => [name, last.y]), [["North", 21], ["South", 4]]);
  assert.deepEqual((await line({ type: "bar", period: "year" })).bars, [{ x: "2023", y: 1 }, {
    x: "2024",
    y: 25,
  }]);
});

Deno.test("with no period, a line chooses one that suits the dates and names it", async () => {
  const chosen = async (hours, copies, args) => {
    const time = (n) => new Date(Date.UTC(2024, 0, 1, Math.floor(n / copies) * hours)).toISOString();
    const text = table("date,v", 10 * copies, (n) => `${time(n)},1`);
    const { period, lines } = await draw(text, { type: "line", x: "date", y: "v", ...args });
    return [period, lines[0].points, lines[0].first.y];
  };
  assert.deepEqual(await chosen(12, 2), ["day", 5, 4]);
  assert.deepEqual(await chosen(24 * 10, 2), ["month", 3, 8]);
  assert.deepEqual(await chosen(24 * 200, 2), ["year", 5, 4]);
  // Two months, or one day, would make too short a line.
  assert.deepEqual(await chosen(24 * 5, 2), ["day", 10, 2]);
  assert.deepEqual(await chosen(1, 2), ["none", 10, 2]);
  // Single readings are not added up unasked.
  assert.deepEqual(await chosen(24 * 10, 1), ["none", 10, 1]);
  assert.deepEqual(await chosen(24 * 10, 1, { aggregate: "mean" }), ["month", 3, 1]);
  assert.deepEqual(await chosen(24 * 10, 1, { y: undefined }), ["month", 3, 4]);
});

Deno.test("a period is refused where it cannot apply", async () => {
  await using skill = await openSkill("data-analyst", { files: { "a.csv": SALES }, grants: { write: true } });
  const error = (args) =>
    skill.error("create_chart", {
      path: "a.csv",
      type: "line",
      x: "date",
      y: "units",
      period: "month",
      ...args,
    });
  assert.match(await error({ x: "region" }), /"region" is not a column of dates. Leave period out/);
  assert.match(await error({ x: "price" }), /"price" is not a column of dates/);
  assert.match(await error({ type: "scatter" }), /Only line and bar charts take a period/);
  assert.match(await error({ period: "week" }), /day.*month.*year/);
});

Deno.test("a value on a bin's edge goes into the bin that starts there", async () => {
  const { bins } = await draw(table("v", 8, (n) => [0.1, 0.2, 0.3, 0.3, 0.3, 0.4, 0.5, 0.6][n]), {
    type: "histogram",
    x: "v",
  });
  assert.deepEqual(bins.find(({ from }) => from === 0.3), { from: 0.3, below: 0.4, rows: 3 });
  assert.equal(bins.reduce((sum, { rows }) => sum + rows, 0), 8);
});

Deno.test("a pie gives shares, and refuses what has none", async () => {
  const { slices } = await draw(SALES, { type: "pie", x: "region", y: "units" });
  assert.deepEqual(slices.map(({ percent }) => percent), [75, 25]);
  await assert.rejects(
    draw("a,b\nx,1\ny,-2\n", { type: "pie", x: "a", y: "b" }),
    /cannot show "y", which is -2/,
  );
  await assert.rejects(draw(SALES, { type: "scatter", x: "units" }), /needs y/);
});

Deno.test("many points or categories give a small picture that says what it leaves out", async () => {
  const text = table("n,name,v", 20_000, (n) => `${n},item ${n % 100},${n === 12_345 ? 500 : n % 7}`);
  const bar = await draw(text, { type: "bar", x: "name", y: "v" });
  assert.match(bar.svg, /The 25 largest of 100 categories/);
  assert.equal((await draw(text, { type: "pie", x: "name" })).slices.at(-1).x, "93 others");
  const line = await draw(text, { type: "line", x: "n", y: "v" });
  const scatter = await draw(text, { type: "scatter", x: "n", y: "v" });
  assert.ok(line.svg.length < 30_000 && scatter.svg.length < 200_000);
  // The one high value lies on the top edge of the plot.
  assert.match(line.svg, /,70 /);
  assert.match(scatter.svg, /cy="70"/);
});

Deno.test("labels stay text, and one row or one value still draws", async () => {
  const label = "<script>&\u0007";
  for (const type of ["line", "bar", "pie", "scatter", "histogram"]) {
    const x = type === "histogram" ? "<i>" : "name";
    const { svg } = await draw(`name,<i>\n${label},5\n`, { type, x, y: "<i>", title: label });
    assert.ok(svg.includes("&#60;script&#62;&#38; "), type);
    assert.ok(!["<script", "<i>", "\u0007"].some((raw) => svg.includes(raw)), type);
  }
});

Deno.test("an axis covers its range with a few different ticks", () => {
  const value = fc.tuple(fc.integer(), fc.integer({ min: -20, max: 20 })).map(([digits, power]) =>
    digits * 10 ** power
  );
  fc.assert(
    fc.property(value, value, fc.boolean(), (a, b, same) => {
      const [low, high] = same ? [a, a] : [Math.min(a, b), Math.max(a, b)];
      const { min, max, ticks } = numberAxis("", [low, high]);
      const slack = (max - min) * 1e-9;
      assert.ok(min <= low + slack && max >= high - slack && ticks.length >= 2 && ticks.length <= 12);
      assert.equal(new Set(ticks.map(({ label }) => label)).size, ticks.length);
    }),
    { seed: 1, numRuns: 300 },
  );
});
