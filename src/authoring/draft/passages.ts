const FENCE_OR_HEADING = /^(```|~~~)[^]*?^\1|^#{1,3} /gm;
/** With less, there is nothing to build a task on. */
const FEWEST_CHARACTERS = 400;
const MOST_CHARACTERS = 1_500;
/** Steps of this size round a circle leave the widest gaps, however many are taken. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** A skill's sections, the short ones joined and the long ones cut. The first few are spread over the whole. */
export function passagesOf(body: string): string[] {
  const passages: string[] = [];
  let start = 0;
  for (const { 1: fence, index } of body.matchAll(FENCE_OR_HEADING)) {
    if (fence || index - start < FEWEST_CHARACTERS) continue;
    passages.push(body.slice(start, index));
    start = index;
  }
  if (passages.length === 0 || body.length - start >= FEWEST_CHARACTERS) passages.push(body.slice(start));
  return passages.map((_, turn) => ((turn + 1) * GOLDEN) % 1)
    .map((share) => passages.splice(Math.floor(share * passages.length), 1)[0]!)
    .map((passage) => passage.trim().slice(0, MOST_CHARACTERS).toWellFormed());
}
