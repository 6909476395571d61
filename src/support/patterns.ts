/**
 * A pattern that is built on first use. A literal with Unicode classes costs up to a millisecond whenever its
 * module loads, used or not.
 */
export function lazyPattern(source: string, flags: string): () => RegExp {
  let pattern: RegExp | undefined;
  return () => pattern ??= new RegExp(source, flags);
}
