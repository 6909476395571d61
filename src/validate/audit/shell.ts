/** The programs that shell code calls. A rough reading, for a list: no finding about a script rests on it. */

/** A comment, a here-document's start, a separator, or a word with its quoted parts. */
const TOKEN =
  /#[^\n]*|<<-? ?["']?(\w+)["']?|\$\(|[<>]&|&>|[\n;|&()`]|\\\r?\n|"\$\(|'[^']*'|"[^"]*"|[^\s;|&()`"'\\]+/g;
const BEFORE_COMMAND = new Set(
  "if then else elif do while until ! { time exec sudo env xargs nohup command $".split(" "),
);
const BUILT_IN = new Set(
  ("fi done esac for case in function select echo printf cd export set unset local return exit read shift test " +
    "true false source break continue declare readonly trap wait pushd popd alias type pwd shopt mapfile")
    .split(" "),
);
const PROGRAM = /^(?:\/(?:usr\/)?(?:local\/)?s?bin\/)?([a-z][a-z\d_+-]{0,39}(?:\.\d+)?)$/;

export function programsIn(code: string): Set<string> {
  const [programs, functions] = [new Set<string>(), new Set<string>()];
  const tokens = new RegExp(TOKEN);
  let isFirst = true;
  let document: string | undefined;
  for (let match; (match = tokens.exec(code));) {
    const [token] = match;
    const next = code[tokens.lastIndex];
    if (match[1]) document = match[1];
    else if (token === "\n" && document) {
      const end = code.indexOf(`\n${document}`, match.index);
      if (end === -1) break;
      tokens.lastIndex = end + 1;
      [document, isFirst] = [undefined, false];
    } else if (token === '"$(') {
      // The rest of the string is passed over, or its closing mark would open another.
      const end = code.indexOf(')"', match.index);
      const name = /^[\w-]*/.exec(code.slice(tokens.lastIndex, tokens.lastIndex + 40))![0];
      if (PROGRAM.test(name) && !BUILT_IN.has(name) && !BEFORE_COMMAND.has(name)) programs.add(name);
      if (end === -1) break;
      tokens.lastIndex = end + 2;
    } else if (token.length === 1 && "\n;|&`".includes(token)) isFirst = true;
    else if (token === "(") isFirst ||= "$<".includes(code[match.index - 1]!);
    else if (token === "$(") isFirst = true;
    else if (isFirst && !BEFORE_COMMAND.has(token) && !/^\w+=|^\\/.test(token)) {
      isFirst = false;
      const name = PROGRAM.exec(token)?.[1];
      if (name && next === "(") functions.add(name);
      else if (name && next !== ")" && !BUILT_IN.has(name)) programs.add(name);
    }
  }
  return programs.difference(functions);
}
