/** The programs that shell code calls. A rough reading, for a list: no finding about a script rests on it. */

/** A comment, a here-document's start, a separator, or a word with its quoted parts. */
const TOKEN =
  /#[^\n]*|<<-? ?["']?(\w+)["']?|[$<]\(|[<>]&|&>|[\n;|&()`"]|\\\r?[^]|'[^']*'|(?:[^\s;|&()`"'\\$<]|\$(?!\()){1,999}/g;
const IN_QUOTES = /\\[^]|\$\(|"/g;
const BEFORE_COMMAND = new Set(
  "if then else elif do while until ! time exec sudo env xargs nohup command $".split(" "),
);
const BUILT_IN = new Set(
  ("fi done esac for case in function select echo printf cd export set unset local return exit read shift test " +
    "true false source break continue declare readonly trap wait pushd popd alias type pwd shopt mapfile")
    .split(" "),
);
const PROGRAM = /^(?:\/(?:usr\/)?(?:local\/)?s?bin\/)?([a-z][a-z\d_+-]{0,39}(?:\.\d+)?)$/;

/** A command follows each. A plain bracket is taken to hold a list. */
const SEPARATORS = new Set(["\n", ";", "|", "&", "`", "{", "$(", "<("]);

export function programsIn(code: string): Set<string> {
  const [programs, functions] = [new Set<string>(), new Set<string>()];
  /** The quotation marks and brackets that are open. */
  const open: string[] = [];
  let isFirst = true;
  let document: string | undefined;
  for (let at = 0; at < code.length;) {
    const tokens = open.at(-1) === '"' ? IN_QUOTES : TOKEN;
    tokens.lastIndex = at;
    const match = tokens.exec(code);
    if (!match) break;
    const [token] = match;
    at = tokens.lastIndex;
    if (token === ")" || (token === '"' && tokens === IN_QUOTES)) open.pop();
    else if (token === '"' || token.endsWith("(") && token[0] !== "\\" && token[0] !== "#") open.push(token);
    if (match[1]) document = match[1];
    else if (token === "\n" && document) {
      // The mark that ends it is then passed over as a word.
      at = code.indexOf(`\n${document}`, match.index) + 1 || code.length;
      [document, isFirst] = [undefined, false];
    } else if (SEPARATORS.has(token)) isFirst = open.at(-1) !== "(";
    else if (isFirst && !BEFORE_COMMAND.has(token) && !/^\w+=|^\\/.test(token)) {
      isFirst = false;
      const name = PROGRAM.exec(token)?.[1];
      if (name && code[at] === "(") functions.add(name);
      else if (name && (code[at] !== ")" || open.length > 0) && !BUILT_IN.has(name)) programs.add(name);
    }
  }
  return programs.difference(functions);
}
