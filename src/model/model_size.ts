/** Models sold as "4B" count from about 3.9 billion parameters. */
const SMALLEST_RELIABLE = 3.9e9;
const UNITS: Record<string, number> = { K: 1e3, M: 1e6, B: 1e9, T: 1e12 };

/** `size` is a count of parameters, or a label such as "270M" or "26B-A4B". An unknown size is trusted. */
export function toolCallsAtSize(size: unknown): "native" | "weak" {
  const [, digits, unit = ""] = /^([\d.]+)([KMBT]|$)/.exec(String(size)) ?? [];
  const count = Number(digits) * (UNITS[unit] ?? 1);
  return count > 0 && count < SMALLEST_RELIABLE ? "weak" : "native";
}
