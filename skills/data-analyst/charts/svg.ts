export const WIDTH = 860;
export const HEIGHT = 500;
/** Okabe and Ito's palette, which colour-blind readers can tell apart, with grey last. */
export const COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#d55e00",
  "#56b4e9",
  "#cc79a7",
  "#f0e442",
  "#777777",
];

type Attributes = Record<string, string | number | undefined>;

/** XML forbids control characters even when escaped, so they become spaces. */
function escape(text: string): string {
  return text.toWellFormed().replace(/[\p{Cc}\uFFFE\uFFFF]/gu, " ").replace(
    /[&<>"]/g,
    (c) => `&#${c.charCodeAt(0)};`,
  );
}

export function coordinate(value: number): string {
  return String(Math.round(value * 10) / 10);
}

/** `markup` is inserted as it is: pass data through `text` or `tooltip`. */
export function element(name: string, attributes: Attributes, markup = ""): string {
  const list = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? "" : ` ${key}="${typeof value === "number" ? coordinate(value) : escape(value)}"`
  );
  return `<${name}${list.join("")}${markup === "" ? "/>" : `>${markup}</${name}>`}`;
}

export function text(content: string, attributes: Attributes): string {
  return element("text", attributes, escape(content));
}

export function tooltip(content: string): string {
  return element("title", {}, escape(content));
}

/** An estimate in pixels at the chart's font size, since the viewer chooses the font. */
export function textWidth(content: string): number {
  return [...content].reduce((width, character) => width + (character >= "\u2e80" ? 13 : 7.2), 0);
}

/** Cuts from the middle, because long labels often differ only at the end. */
export function fit(content: string, width: number): string {
  if (textWidth(content) <= width) return content;
  const characters = [...content];
  for (let kept = Math.floor(width / 7.2);; kept--) {
    const tail = Math.ceil(kept / 3);
    const cut = [...characters.slice(0, kept - tail), "…", ...characters.slice(-tail)].join("");
    if (textWidth(cut) <= width) return cut;
  }
}

export function legend(entries: string[], x: number, top: number): string[] {
  return entries.flatMap((entry, index) => [
    element("rect", { x, y: top + index * 24, width: 12, height: 12, rx: 2, fill: COLOURS[index] }),
    text(entry, { x: x + 18, y: top + index * 24 + 10.5 }),
  ]);
}

/** `caption` says what was left out, so that the picture is honest away from the conversation. */
export function page(title: string, caption: string, parts: string[]): string {
  const content = [
    tooltip(title),
    element("rect", { width: WIDTH, height: HEIGHT, fill: "#fff" }),
    text(fit(title, WIDTH * 0.65), { x: 24, y: 32, "font-size": 18, "font-weight": "bold" }),
    ...(caption ? [text(fit(caption, WIDTH - 40), { x: 24, y: 51, fill: "#666" })] : []),
    ...parts,
  ];
  return element("svg", {
    xmlns: "http://www.w3.org/2000/svg",
    width: WIDTH,
    height: HEIGHT,
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "font-family": "Helvetica, Arial, sans-serif",
    "font-size": 12,
    fill: "#222",
  }, `\n${content.join("\n")}\n`) + "\n";
}
