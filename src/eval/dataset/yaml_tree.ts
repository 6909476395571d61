/**
 * Parses YAML with positions, in little memory.
 *
 * The YAML library's tree takes about 80 times the size of the text. So the items of a long list become plain
 * values while it is being parsed, and one is parsed again only if a position in it is wanted.
 */
import type { Alias, CST, Document, Node, Scalar, visitorFn, YAMLSeq } from "yaml";
import * as yaml from "yaml";
import { isRecord } from "../../support/json.ts";
import type { Path } from "./dataset.ts";

/** A list is long once the parser holds this many of its items. */
const BATCH = 50;

type List = CST.BlockSequence | CST.FlowCollection;
type Found = { node: unknown; offset: number };

function compose(tokens: CST.Token[], end: number): Document.Parsed {
  const [document, second] = new yaml.Composer({ merge: true, logLevel: "error" }).compose(tokens, true, end);
  if (second) {
    const [start] = second.range;
    document!.errors.push(new yaml.YAMLParseError([start, start], "MULTIPLE_DOCS", "Too many documents"));
  }
  return document!;
}

function isList(token?: CST.Token): token is List {
  return token?.type === "block-seq" || (token?.type === "flow-collection" && token.start.source === "[");
}

/** Copies a list that is still being parsed, with only these items, and closes the copy. */
function finishedList(list: List, items: CST.CollectionItem[]): List {
  if (list.type === "block-seq") return { ...list, items } as List;
  // Until a list in brackets ends, the parser takes each of its items for a key.
  const values = items.map((item) => item.value ? item : { start: item.start, value: item.key ?? undefined });
  return { ...list, items: values, end: [{ ...list.start, type: "flow-seq-end", source: "]" }] };
}

/** Whether a node has no anchor or alias, which could be resolved only in the whole document. */
function standsAlone(node: Node): boolean {
  let isAlone = true;
  yaml.visit(node, (_, part) => {
    if (yaml.isAlias(part) || (yaml.isNode(part) && part.anchor)) isAlone = false;
  });
  return isAlone;
}

/** Removes the fully parsed maps from `list`, starting at `from`, and returns each as a node with a plain value. */
function takeItems(list: List, from: number, onScalar: visitorFn<Scalar>): Scalar[] {
  // The last two items stay in `list`, as the parser may still add to them.
  const batch = list.items.splice(from, BATCH - 2) as CST.CollectionItem[];
  // The copy starts with the list's first item, the only one with no comma before it.
  const value = finishedList(list, [list.items[0]!, ...batch]);
  const document = compose([{ type: "document", offset: list.offset, start: [], value }], 0);
  const nodes = (document.contents as YAMLSeq<Node>).items.slice(1);
  const isValid = document.errors.length === 0 && nodes.length === batch.length;
  const isTaken = batch.map((_, at) => isValid && yaml.isMap(nodes[at]) && standsAlone(nodes[at]));
  (list.items as CST.CollectionItem[]).splice(from, 0, ...batch.filter((_, at) => !isTaken[at]));
  return nodes.filter((_, at) => isTaken[at]).map((node) => {
    yaml.visit(node, { Scalar: onScalar });
    return Object.assign(new yaml.Scalar(node.toJS(document)), { range: node.range });
  });
}

/** Makes the aliases of an anchor share one node, because the library resolves separate ones in quadratic time. */
function shareAliases(document: Document): void {
  const first = new Map<string, Alias>();
  yaml.visit(document, {
    Value: (_, { anchor }) => void first.delete(anchor ?? ""),
    Alias(_, alias) {
      if (!first.has(alias.source)) first.set(alias.source, alias);
      return first.get(alias.source) === alias ? undefined : first.get(alias.source);
    },
  });
}

/** `onScalar` is called once for each scalar, and may change its value. */
export function parseTree(text: string, onScalar: visitorFn<Scalar> = () => {}): Document {
  const parser = new yaml.Parser();
  const tokens: CST.Token[] = [];
  /** By the offset of each list: the nodes taken from it, and how many items at its start have to stay. */
  const lists = new Map<number, { taken: Node[]; kept: number }>();
  for (const lexeme of new yaml.Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    const list = isList(parser.stack[1]) ? parser.stack[1] : parser.stack[2];
    if (!isList(list) || list.items.length <= BATCH) continue;
    const { taken, kept } = lists.get(list.offset) ?? { taken: [], kept: 1 };
    // A directive, such as %YAML 1.1, changes how every item is read.
    if (list.items.length < kept + BATCH || tokens.some(({ type }) => type === "directive")) continue;
    taken.push(...takeItems(list, kept, onScalar));
    lists.set(list.offset, { taken, kept: list.items.length - 2 });
  }
  const document = compose([...tokens, ...parser.end()], text.length);
  yaml.visit(document, { Scalar: onScalar });
  yaml.visit(document, {
    Seq(_, list) {
      const taken = lists.get(list.range![0])?.taken;
      if (taken) list.items = taken.concat(list.items as Node[]).sort((a, b) => a.range![0] - b.range![0]);
      return yaml.visit.SKIP;
    },
  });
  shareAliases(document);
  return document;
}

/** The deepest node on the way to `path`, and where it starts in `text`. */
export function nodeAt(text: string, document: Document, path: Path, part: "key" | "value"): Found {
  let node: unknown = document.contents;
  for (const [depth, step] of path.entries()) {
    if (yaml.isScalar(node) && isRecord(node.value)) {
      const [start, end] = node.range!;
      // The first line of a block needs its indent back, to line up with the others.
      const indent = text[start] === "{" ? 0 : start - text.lastIndexOf("\n", start) - 1;
      const itemText = " ".repeat(indent) + text.slice(start, end);
      const found = nodeAt(itemText, parseTree(itemText), path.slice(depth), part);
      return { node: found.node, offset: found.offset + start - indent };
    }
    const parent = yaml.isAlias(node) ? node.resolve(document) : node;
    let child: unknown;
    if (yaml.isSeq(parent)) child = parent.items[Number(step)];
    else if (yaml.isMap(parent)) {
      const pair = parent.items.find(({ key }) => yaml.isScalar(key) && String(key.value) === String(step));
      child = part === "key" && depth === path.length - 1 ? pair?.key : pair?.value ?? pair?.key;
    }
    if (!child) break;
    node = child;
  }
  return { node, offset: yaml.isNode(node) ? node.range?.[0] ?? 0 : 0 };
}
