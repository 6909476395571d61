import type { SkillToolContext } from "../../src/tools/skill_tool_api.ts";

export interface Document {
  path: string;
  text: string;
}

export interface Skipped {
  path: string;
  reason: string;
}

const MB = 2 ** 20;
const MAX_FILES = 5000;
const MAX_FILE_BYTES = 5 * MB;
const MAX_TOTAL_BYTES = 40 * MB;
const READ_AT_ONCE = 16;
const TEXT_FILE =
  /(?:\.(?:md|mdx|markdown|txt|text|rst|adoc|asciidoc|org|tex|html?|csv|tsv)|(?:^|\/)[^./]+)$/i;
const OTHER_DOCUMENT = /\.(?:pdf|docx?|odt|rtf|pages|epub|pptx?|xlsx?)$/i;

export async function readDocuments(
  folder: string,
  ctx: SkillToolContext,
): Promise<{ documents: Document[]; skipped: Skipped[] }> {
  const skipped: Skipped[] = [];
  const wanted = [];
  for (const file of await listFiles(folder, ctx)) {
    const path = file.path.replaceAll("\\", "/").replace(/^\.\//, "");
    // Hidden files below the folder are other programs' settings and caches.
    const isHidden = path.split("/").filter((part) => /^\.[^.]/.test(part)).length >
      folder.split(/[\\/]/).filter((part) => /^\.[^.]/.test(part)).length;
    const reason = isHidden ? "hidden" : reasonToSkip(path, file.size);
    if (reason) skipped.push({ path, reason });
    else wanted.push({ path, size: file.size });
  }
  const bytes = wanted.reduce((sum, { size }) => sum + size, 0);
  if (wanted.length > MAX_FILES || bytes > MAX_TOTAL_BYTES) {
    throw new Error(
      `${folder} holds ${wanted.length} documents of ${Math.ceil(bytes / MB)} MB. ` +
        `The limit is ${MAX_FILES} documents and ${MAX_TOTAL_BYTES / MB} MB, so name a smaller folder.`,
    );
  }

  const documents: Document[] = [];
  for (let start = 0; start < wanted.length; start += READ_AT_ONCE) {
    for (
      const read of await Promise.all(
        wanted.slice(start, start + READ_AT_ONCE).map(({ path }) => tryRead(path, ctx)),
      )
    ) {
      if ("text" in read) documents.push(read);
      else skipped.push(read);
    }
  }
  if (documents.length === 0) {
    const examples = skipped.slice(0, 5).map(({ path, reason }) => `\n${path}: ${reason}`).join("");
    throw new Error(`${folder} holds no readable documents, such as .md, .txt or .html files.${examples}`);
  }
  return { documents, skipped };
}

/** Models often give the one document that the user named. */
async function listFiles(folder: string, ctx: SkillToolContext): Promise<{ path: string; size: number }[]> {
  try {
    return await ctx.listFiles(folder);
  } catch (error) {
    if (!(error as Error).message.includes("is not a folder")) throw error;
    return [{ path: folder, size: new Blob([await ctx.readFile(folder)]).size }];
  }
}

function reasonToSkip(path: string, size: number): string | undefined {
  if (OTHER_DOCUMENT.test(path)) return "not plain text; export to .txt or .md to include";
  if (!TEXT_FILE.test(path)) return "not a document type";
  if (size > MAX_FILE_BYTES) return `over ${MAX_FILE_BYTES / MB} MB`;
}

async function tryRead(path: string, ctx: SkillToolContext): Promise<Document | Skipped> {
  try {
    return { path, text: await ctx.readFile(path) };
  } catch (error) {
    return { path, reason: (error as Error).message.replace(`${path} is `, "").replaceAll(path, "it") };
  }
}
