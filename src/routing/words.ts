import { stemmer } from "stemmer";

const STOP_WORDS = new Set(
  `a about after all also am an and any are as at be been before being both but by can could d did do does doing don
  each for from had has have having he her here him his how i if in into is it its just ll m may me might more most must
  my no nor not of on once only or other our please re s shall she should so some such t than that the their them then
  there these they this those through to too us ve very was we were what when where whether which while who whom why
  will with would you your`.split(/\s+/),
);

export function termsOf(text: string): string[] {
  const words = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.filter((word) => !STOP_WORDS.has(word)).map(stemmer);
}
