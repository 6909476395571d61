import type { Reading } from "./reading.ts";

const CURRENCY = String
  .raw`(?:US|[ACR])?\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč`;
const MEASURE =
  "%|[mk]?g|lbs?|oz|[mck]?m|m[23]|mi|ft|km/h|mph|m?[lL]|m?s|min|h|days?|[kKMGT]B|°[CF]?|k?Wh?|pcs";
const IS_CURRENCY = new RegExp(`^(?:${CURRENCY})$`, "u");
const DECORATED = new RegExp(
  String.raw`^([-+(]?) ?(${CURRENCY})? ?([-+(]?)([.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d+)?)` +
    String.raw`([-)]?) ?(${CURRENCY}|${MEASURE})?([-)]?)$`,
  "u",
);
const SIGNS = new Map([["", 1], ["+", 1], ["-", -1], ["()", -1]]);
// The second form of grouping is the Indian one: 12,34,567.
const WITH_POINT = /^(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?(?:e[-+]?\d+)?$/i;
const WITH_COMMA = /^(?:\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?(?:e[-+]?\d+)?$/i;
const NEEDS_NORMALISING = /[^ -~€£]/;
const LONGEST = 64;

export function isCurrency(unit: string): boolean {
  return IS_CURRENCY.test(unit);
}

export function readNumber(text: string): Reading | undefined {
  return readPlain(text) ?? (text.length <= LONGEST ? readDecorated(text) : undefined);
}

/** Most cells are like -12.5. Up to 15 digits, one division gives exactly what `Number` would. */
function readPlain(text: string): Reading | undefined {
  const start = text.charCodeAt(0) === 45 ? 1 : 0;
  if (text.length === start || text.length - start > 15) return undefined;
  let digits = 0;
  let scale = 0;
  for (let index = start; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 48;
    if (digit >= 0 && digit <= 9) {
      digits = digits * 10 + digit;
      scale *= 10;
    } else if (digit === -2 && scale === 0 && index > start) scale = 1;
    else return undefined;
  }
  const whole = start === 1 ? 0 - digits : digits;
  if (scale <= 1) return { kind: "number", first: whole, second: whole, unit: "" };
  const couldBeThousands = scale === 1000 && text.length - start <= 7 && text[start] !== "0";
  return { kind: "number", first: whole / scale, second: couldBeThousands ? whole : NaN, unit: "" };
}

function readDecorated(text: string): Reading | undefined {
  const match = DECORATED.exec(
    NEEDS_NORMALISING.test(text) ? text.normalize("NFKC").replace(/[−–]/, "-") : text,
  );
  if (!match) return undefined;
  const [, outerSign, prefix, innerSign, body = "", innerEnd, suffix, outerEnd] = match;
  const sign = SIGNS.get(`${outerSign}${innerSign}${innerEnd}${outerEnd}`);
  if (sign === undefined || (prefix && suffix)) return undefined;
  const first = WITH_POINT.test(body) ? sign * Number(body.replace(/[,'’ ]/g, "")) : NaN;
  // Nobody means one dollar and a bit by $1,234.
  const isThousands = (prefix === "$" || prefix === "£") && body.includes(",") && !Number.isNaN(first);
  const second = !isThousands && WITH_COMMA.test(body)
    ? sign * Number(body.replace(/[.'’ ]/g, "").replace(",", "."))
    : NaN;
  if (!Number.isFinite(first) && !Number.isFinite(second)) return undefined;
  return { kind: "number", first, second, unit: prefix ?? suffix ?? "" };
}
