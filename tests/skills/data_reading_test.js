import assert from "node:assert/strict";
import * as fc from "fast-check";
import Papa from "papaparse";
import { CsvSplitter } from "../../skills/data-analyst/reading/csv_records.ts";
import { formatDate, readDate } from "../../skills/data-analyst/reading/dates.ts";
import { NumberList } from "../../skills/data-analyst/reading/number_list.ts";
import { readNumber } from "../../skills/data-analyst/reading/numbers.ts";
import { SeenRows } from "../../skills/data-analyst/reading/seen_rows.ts";
import tools from "../../skills/data-analyst/tools.ts";

const run = (name) => (text, args) =>
  tools.find((tool) => tool.name === name).run({ path: "data.csv", ...args }, { readChunks: () => [text] });
const [profile, stats] = [run("read_csv"), run("compute_stats")];
const sumOf = async (text, args) => (await stats(text, args)).statistics.amount.sum;

const HEADER = "date,item,amount\n";
const ROWS = "2024-01-05,tea,1234.5\n2024-02-20,jam,-20.25\n2024-03-14,tea,1500\n";
const CLEAN = HEADER + ROWS;
const withAmounts = (...amounts) =>
  "date;item;amount\n" +
  ROWS.trim().split("\n").map((row, at) => [...row.split(",", 2), amounts[at]].join(";")).join("\n");

async function figures(text, path = "data.csv") {
  const { warnings, notes: _notes, path: _path, ...result } = await stats(text, {
    path,
    group_by: "item",
    trend_by: "date",
  });
  delete result.statistics.amount.unit;
  return { ...result, warnings };
}

Deno.test("a CSV as spreadsheets save it gives the figures of a clean one", async () => {
  const expected = await figures(CLEAN);
  assert.equal(expected.statistics.amount.sum, 2714.25);
  const forms = {
    "mixed line ends": CLEAN.replace("\n", "\r\n").replace("25\n", "25\r"),
    "NUL padding": CLEAN.replace("tea", "tea\0\0"),
    "tabs": CLEAN.replaceAll(",", "\t"),
    "sep= line": `sep=|\n${CLEAN.replaceAll(",", "|")}`,
    "spaces and quotes": CLEAN.replaceAll(",", ", ").replace("jam", '"jam"'),
    "title": `Sales, first quarter\n\n${CLEAN}`,
    "padded title": `Sales,,\n,,\n${CLEAN}`,
    "comments": `# Exported: 2024-04-01, 10:00, UTC\n${CLEAN}`,
    "export details": `Account,1234\nExported,2024-04-01\n${CLEAN}`,
    "group names": `Details,,Values\n${CLEAN}`,
    "units": `${HEADER},,(EUR)\n${ROWS}`,
    "empty rows": CLEAN.replaceAll("\n", "\n,,\n  \n"),
    "trailing columns": CLEAN.replaceAll("\n", ",,\n"),
    "total": `${CLEAN}Total,,2714.25\n`,
    "subtotals": `${CLEAN.replace("25\n", "25\n,Subtotal,1214.25\n")},Subtotal,1500\nGrand Total,,2714.25\n`,
    "average": `${CLEAN}Total,,2714.25\nAverage,,904.75\n`,
    "repeated header": CLEAN.replace("25\n", `25\n${HEADER}`),
    "footnote": `${CLEAN}\nSource: the till,,\n`,
    "code fence": "```csv\n" + CLEAN + "```\n",
    "decimal commas": withAmounts("1234,5", "-20,25", "1500"),
    "thousands points": withAmounts("1.234,50 €", "-20,25 €", "1.500 €"),
    "thousands commas": withAmounts("$1,234.50", "($20.25)", "$1,500"),
    "thousands spaces": withAmounts("1\u202f234,5", "−20,25", "1\u00a0500"),
    "Swiss": withAmounts("CHF 1'234.50", "20.25-", "1’500"),
    "percent signs": withAmounts("1234.5%", "-20.25 %", "1.5e3%"),
    "day first": CLEAN.replace(/2024-(\d\d)-(\d\d)/g, "$2/$1/2024"),
    "month first": CLEAN.replace(/2024-0(\d)-(\d\d)/g, "$1/$2/24"),
    "day numbers": CLEAN.replace("2024-01-05", "45296").replace("2024-02-20", "45342").replace(
      "2024-03-14",
      "45365",
    ),
  };
  for (const [form, text] of Object.entries(forms)) assert.deepEqual(await figures(text), expected, form);
});

Deno.test("each shape of JSON gives the figures of the CSV", async () => {
  const rows = Papa.parse(CLEAN.trim(), { header: true }).data;
  const records = rows.map((row) => ({ ...row, amount: Number(row.amount) }));
  const shapes = [
    records,
    rows,
    { count: 3, result: { data: records } },
    Object.fromEntries(
      ["date", "item", "amount"].map((name) => [name, records.map((record) => record[name])]),
    ),
    [Object.keys(records[0]), ...records.map(Object.values)],
  ].map((shape) => JSON.stringify(shape, null, 1));
  for (const text of [...shapes, records.map((record) => JSON.stringify(record)).join("\r\n")]) {
    assert.deepEqual(await figures(text, "data.JSON"), await figures(CLEAN), text);
  }
  const { statistics } = await stats('[{"a":{"b":1.234},"c":"NaN"},{"a":{"b":NaN}},{"d":2}]', {
    path: "a.json",
  });
  assert.deepEqual([statistics["a.b"].sum, statistics["a.b"].missing, statistics.d.sum], [1.234, 2, 2]);
});

Deno.test("an ambiguous number is settled by evidence or the option, never in silence", async () => {
  const text = "item;amount\na;12\nb;1,234\n";
  await assert.rejects(stats(text), /line 3 has "1,234", which is ambiguous. Set decimal/);
  assert.match((await profile(text)).warnings[0], /ambiguous/);
  assert.equal(await sumOf(text, { decimal: "point" }), 1246);
  assert.equal(await sumOf(text, { decimal: "comma" }), 13.234);
  assert.equal(await sumOf("rate;amount\n0,5;1.234\n"), 1234);
  assert.equal(await sumOf(`${text}${"c;0\n".repeat(30_000)}d;0,5\n`, { decimal: "point" }), 13.734);
  await assert.rejects(stats("item;amount\na;1.5\nb;2,5\nc;1.234\n"), /line 4 has "1.234"/);
  const { statistics, notes } = await stats("item,amount\na,1.234\n");
  assert.equal(statistics.amount.sum, 1.234);
  assert.match(notes[0], /read with a decimal point/);
});

Deno.test("an ambiguous date stops only what depends on it", async () => {
  const text = "date,amount\n01/02/2024,1\n01/03/2024,2\n";
  assert.equal(await sumOf(text), 3);
  await assert.rejects(stats(text, { trend_by: "date" }), /line 2 has "01\/02\/2024".*date_order/);
  assert.equal((await profile(text, { date_order: "dmy" })).columns[0].max, "2024-03-01");
  assert.equal((await profile(text, { date_order: "mdy" })).columns[0].max, "2024-01-03");
});

Deno.test("markers count as missing, and other stray cells are named too", async () => {
  const text = 'item,amount\n"two\nlines",1\nb,N/A\nc,#DIV/0!\nd,-\ne,2\nf,3\n';
  const { statistics, warnings } = await stats(text);
  assert.deepEqual([statistics.amount.sum, statistics.amount.missing], [6, 3]);
  assert.match(warnings[0], /line 5 has "#DIV\/0!", which is not a number/);
  assert.match(
    (await stats("n,sales\n1,1.2M\n2,3M\n")).warnings[0],
    /"sales" is not a column of numbers: line 2/,
  );
});

Deno.test("data that resembles a title, a total or a marker is kept", async () => {
  assert.equal(await sumOf("company,amount\nShell,5\nTotal,7\nBP,1\n"), 13);
  assert.equal(await sumOf("# of items,amount\n1,2\n3,4\n"), 6);
  assert.equal(await sumOf("Report,Sales\nAuthor,Ann\n\nitem,amount\na,1\nb,2\n"), 3);
  assert.equal(await sumOf("Sales report\n\namount\n1\n2\n"), 3);
  assert.equal(await sumOf('item, amount\n"a", 1\n\nb, "2,000.5"\nc, ""\n'), 2001.5);
  assert.match((await stats(`${CLEAN},,2714.25\n`)).warnings.join(), /Line 5 .* may be a total/);
  assert.equal(await sumOf("amount\n1,5\n2,5\n"), 4);
  assert.equal(await sumOf(",amount\n0,5\n1,6\n"), 11);
  assert.equal((await profile("name,city\nann,Oslo\nbob,\n")).rows, 2);
  assert.equal((await profile("name,,amount\nann,x,1\nbob,y,unknown\ncy,z,2\n")).rows, 3);
  assert.equal((await stats("country,2020,2021\nPeru,1,2\nChad,3,4\n")).statistics[2021].sum, 6);
  assert.equal((await stats("1.5,2\n3,4\n")).statistics.column_1.sum, 4.5);
  assert.equal((await stats("region,amount\nNA,2\n,1\n", { group_by: "region" })).groups[0].group, "NA");
});

Deno.test("labels that differ only in how an accent is stored are one group", async () => {
  const { groups, warnings } = await stats("city,n\nZ\u00fcrich,1\nZu\u0308rich,2\nzürich,1\n", {
    group_by: "city",
  });
  assert.deepEqual(groups.map(({ rows }) => rows), [2, 1]);
  assert.match(warnings.join(), /"Zürich" and "zürich" count as different groups/);
});

Deno.test("a broken file is refused with the place and the fix", async () => {
  const faults = [
    [`${CLEAN}2024-04-01,tea,1,234.5\n`, /Line 5 has 4 cells but the header has 3; "234.5" is left over/],
    [`${CLEAN}2024-04-01,"tea,1\n2024-04-02,jam,2\n`, /Line 5 has a quote/],
    [`${CLEAN}\nday,name,cost\n2024-04-01,tea,1\n`, /Line 6 .* second table/],
    [withAmounts("$1", "€2", "$3"), /mixes units: line 2 has "\$1" and line 3 has "€2"/],
    [withAmounts("0.2", "15%", "3%"), /mixes units/],
    ["\n\n", /is empty/],
    [HEADER, /no rows/],
    [`a\n"${"x".repeat(5 * 2 ** 20)}`, /row at line 2 is over 4 MB/],
    ["x,".repeat(2001), /limit is 2000 columns/],
    ['[{"a":1},]', /not valid JSON/, "a.json"],
    ['{"a":1}\n{"a":2}\n{"a"\n', /Line 3 is not valid JSON/, "a.jsonl"],
    ['{"a":[{"x":1}],"b":[{"x":2}]}', /several lists of records: "a", "b"/, "a.json"],
  ];
  for (const [text, message, path = "a.csv"] of faults) await assert.rejects(stats(text, { path }), message);
});

Deno.test("readDate takes the usual spellings and no impossible date", () => {
  const spellings = [
    "2024-01-31",
    "2024/1/31",
    "31.01.2024",
    "31-Jan-24",
    "31st January 2024",
    "Wed, Jan 31, 2024",
  ];
  for (const text of spellings) assert.equal(formatDate(readDate(text).first), "2024-01-31", text);
  for (const text of ["2024-01-31T15:30:00+02:00", "2024-01-31 13:30", "31/1/2024 1:30 PM"]) {
    assert.equal(formatDate(readDate(text).first), "2024-01-31 13:30:00", text);
  }
  for (const text of ["2023-02-29", "13/13/2024", "1.2.10", "Room 2024"]) {
    assert.equal(readDate(text), undefined, text);
  }
});

Deno.test("readNumber agrees with Number", () => {
  const decimal = fc.tuple(fc.maxSafeInteger(), fc.nat()).map(([whole, part]) => `${whole % 1e9}.${part}`);
  const text = fc.oneof(decimal, fc.double({ noNaN: true, noDefaultInfinity: true }).map(String));
  fc.assert(fc.property(text, (text) => readNumber(text).first === Number(text)), { seed: 1, numRuns: 2000 });
});

Deno.test("CsvSplitter gives the same records wherever the text is cut", () => {
  const text = 'a,"b ""q"", c\r\nd",e\r\n'.repeat(4000);
  const expected = Array.from(
    { length: 4000 },
    (_, row) => ({ line: 2 * row + 1, cells: ["a", 'b "q", c\nd', "e"] }),
  );
  for (let cut = 70_000; cut < 70_022; cut++) {
    const splitter = new CsvSplitter();
    const records = [splitter.push(text.slice(0, cut)), splitter.push(text.slice(cut)), splitter.finish()]
      .flat();
    assert.equal(JSON.stringify(records.filter(({ cells }) => cells.length > 1)), JSON.stringify(expected));
  }
});

Deno.test("NumberList gives back what was set, packed or not", () => {
  const expected = new Float64Array(30_000).fill(NaN);
  const list = new NumberList();
  for (let at = 5; at < expected.length; at += at === 9005 ? 9000 : 3) {
    list.set(at, expected[at] = { 20: -32768, 20_000: 0.1 }[at] ?? at - 100);
  }
  assert.deepEqual(list.toArray(expected.length), expected);
});

Deno.test("SeenRows tells 200,000 similar rows apart and knows them again", () => {
  const seen = new SeenRows();
  const rows = Array.from({ length: 200_000 }, (_, n) => [n % 1000, Math.floor(n / 1000)]);
  assert.ok(rows.every((row) => seen.add(row)));
  assert.ok(rows.every((row) => !seen.add(row)));
});
