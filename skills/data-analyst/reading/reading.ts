/**
 * A number or a date, read under both conventions: `first` takes a decimal point or the day first, `second` a
 * decimal comma or the month first. NaN marks a convention that the spelling rules out.
 */
export interface Reading {
  kind: "number" | "date";
  first: number;
  second: number;
  unit: string;
}
