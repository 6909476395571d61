const LETTER = /[a-z]/i;

/** Five bits of each of the last three characters, which leaves out their case. */
function roll(hash: number, code: number): number {
  return ((hash << 5) | (code & 31)) & 0x7fff;
}

/**
 * Finds the next of many words, in any case, or gives -1. Each is lower-case ASCII, of three characters or more,
 * and must start a word. A regular expression of them all is several times slower.
 */
export function cueFinder(cues: string[]): (text: string, from: number) => number {
  const hashOf = (cue: string): number => [0, 1, 2].reduce((hash, at) => roll(hash, cue.charCodeAt(at)), 0);
  const byHash = Map.groupBy(cues, hashOf);
  const isKnown = new Uint8Array(0x8000);
  for (const hash of byHash.keys()) isKnown[hash] = 1;

  function standsAt(cue: string, text: string, at: number): boolean {
    for (let index = cue.length - 1; index >= 0; index--) {
      const code = text.charCodeAt(at + index);
      if ((code >= 65 && code <= 90 ? code + 32 : code) !== cue.charCodeAt(index)) return false;
    }
    return !(LETTER.test(cue[0]!) && LETTER.test(text[at - 1] ?? ""));
  }

  return (text, from) => {
    for (let at = from, hash = 0; at < text.length; at++) {
      hash = roll(hash, text.charCodeAt(at));
      if (isKnown[hash] === 0 || at - 2 < from) continue;
      for (const cue of byHash.get(hash)!) if (standsAt(cue, text, at - 2)) return at - 2;
    }
    return -1;
  };
}
