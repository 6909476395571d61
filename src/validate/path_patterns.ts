/** A placeholder for the skill's own folder, with its slash. */
export const SKILL_FOLDER = /(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})\//.source;

/** What stands before a path that is neither the end of a longer one nor a link, which has rules of its own. */
export const BEFORE_PATH = /(?:^|[\s`"'*]|(?<!\])\()/.source;
