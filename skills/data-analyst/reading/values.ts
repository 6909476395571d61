import { quote } from "./cell.ts";
import { type Column, type Convention, MAX_LABELS, type Readings } from "./column.ts";
import { fromSerial } from "./dates.ts";
import { isCurrency } from "./numbers.ts";
import { listNames, type Table } from "./table.ts";

/** A column that reads in more than one way. The message says how to settle it. */
export class AmbiguityError extends Error {}

export interface Values {
  name: string;
  kind: "number" | "date";
  /** One a row, NaN where missing. */
  values: Float64Array;
  unit?: string;
}

export interface Labels {
  name: string;
  labels: string[];
  /** For each row, an index into `labels`. */
  codes: Float64Array;
}

const NAMED_AS_DATE = /(?:^|[^a-z])(?:date|datum|fecha)(?:$|[^a-z])/i;

/** The numbers or dates of a column, once the whole file has said how they are written. */
export function valuesOf(table: Table, column: Column): Values {
  const { name, type } = column;
  if (type !== "number" && type !== "date") throw notNumbers(table, column);
  const readings = column[type];
  const unit = unitOf(table, column, readings);
  const values = readings.toArray(table.rows, conventionOf(table, column, type));
  const stray = column.firstText ?? column[type === "number" ? "date" : "number"].example;
  if (stray) {
    table.warnings.push(
      `In ${quote(name)}, ${table.cite(stray)}, which is not a ${type}. Such cells ` +
        `(${column.filled - readings.count}) count as missing; correct them to include them.`,
    );
  }
  if (
    type === "number" && NAMED_AS_DATE.test(name) && values.every((day) => !(day < 10_000 || day > 80_000))
  ) {
    table.notes.push(`${quote(name)} holds spreadsheet day numbers, which were read as dates.`);
    return { name, kind: "date", values: values.map(fromSerial) };
  }
  return { name, kind: type, values, unit };
}

export function numbersOf(table: Table, column: Column): Values {
  if (column.type !== "number") throw notNumbers(table, column);
  const values = valuesOf(table, column);
  if (values.kind !== "number") throw notNumbers(table, column);
  return values;
}

/** A list such as "units, price", unless the whole of it names one column. */
export function columnsNamed(table: Table, names: string): Column[] {
  const list = table.lookUp(names) ? [names] : names.replace(/^\[(.*)\]$/, "$1").split(",");
  return [...new Set(list.filter((name) => name.trim()).map((name) => table.column(name.trim())))];
}

/** Only for a column named in the table's `labelled` option. */
export function labelsOf(table: Table, column: Column): Labels {
  const { codes: known, ofRow } = column.labels!;
  if (known.size > MAX_LABELS) {
    throw new Error(
      `${quote(column.name)} has over ${MAX_LABELS} different values. Group by another column.`,
    );
  }
  const labels = [...known.keys()];
  const alike = Map.groupBy(labels, (label) => label.normalize("NFKC").toLowerCase().replace(/\.$/, ""))
    .values().find((spellings) => spellings.length > 1);
  if (alike) {
    table.warnings.push(
      `In ${quote(column.name)}, ${quote(alike[0]!)} and ${quote(alike[1]!)} count as different groups. ` +
        "If they are one, spell them alike.",
    );
  }
  const codes = ofRow.toArray(table.rows);
  if (codes.includes(NaN)) {
    const missing = labels.push("(missing)") - 1;
    codes.forEach((code, row) => codes[row] = Number.isNaN(code) ? missing : code);
  }
  return { name: column.name, labels, codes };
}

export function notNumbers(table: Table, column: Column): Error {
  const example = column.firstText ?? column.date.example ?? column.number.example;
  const numeric = table.columns.filter((other) => other.type === "number" && other !== column);
  return new Error(
    `${quote(column.name)} is not a column of numbers: ${example ? table.cite(example) : "it is empty"}. ` +
      (numeric.length > 0
        ? `The number columns are ${listNames(numeric)}.`
        : "The file has no number column."),
  );
}

/** Decided by the column's other cells, else by the option, else by the other columns. */
function conventionOf(table: Table, column: Column, kind: "number" | "date"): Convention {
  const { ambiguous } = column[kind];
  if (!ambiguous) return "first";
  const option = kind === "number" ? table.options.decimal : table.options.date_order;
  const chosen = option && (option === "point" || option === "dmy" ? "first" : "second");
  const provenBy = (columns: Column[]): Convention[] =>
    (["first", "second"] as const).filter((convention) =>
      columns.some((each) => each[kind].proven[convention])
    );
  const own = provenBy([column]);
  if (own.length === 1) return own[0]!;
  if (chosen) return chosen;
  const shared = provenBy(table.columns.filter((other) => other.type === kind));
  if (shared.length === 1) return shared[0]!;
  const where = `In ${quote(column.name)}, ${table.cite(ambiguous)}`;
  if (kind === "date") {
    throw new AmbiguityError(
      `${where}, which is ambiguous. Set date_order to "dmy" if the day comes first, or "mdy" if the month does.`,
    );
  }
  if (shared.length === 0 && table.commaSeparated && String(ambiguous.cell).includes(".")) {
    table.notes.push(
      `${where}, read with a decimal point. If the point marks thousands, set decimal to "comma".`,
    );
    return "first";
  }
  throw new AmbiguityError(
    `${where}, which is ambiguous. Set decimal to "point" if the file writes 1,234.5, or "comma" if it writes 1.234,5.`,
  );
}

/** A bare amount beside $5 is dollars too, but 0.2 beside 15% could be 20% or 0.2%. */
function unitOf(table: Table, column: Column, { units }: Readings): string | undefined {
  const isMoney = units.keys().some(isCurrency);
  const [first, second] = [...units].filter(([unit]) => unit !== "" || !isMoney);
  if (first && second) {
    throw new AmbiguityError(
      `${quote(column.name)} mixes units: ${table.cite(first[1])} and ${table.cite(second[1])}. ` +
        "Write the whole column in one unit.",
    );
  }
  return first?.[0] || undefined;
}
