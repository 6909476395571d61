/** Windows' `set` and Docker's `--env-file` keep the quotes around a value, and so does copying from a page. */
export function unquote(value: string): string {
  return value.replace(/^[\s"'`“”‘’]+|[\s"'`“”‘’]+$/g, "");
}
