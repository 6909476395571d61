/** All that `since` needs to know of recordings, so that nothing else in this folder knows their format. */
import { basename, dirname, join } from "node:path";
import { type Changes, followLinks } from "../../project/changes.ts";
import { MANIFEST } from "../../project/dataset_files.ts";
import { OWN_RUNTIME } from "../../runtimes/table.ts";
import { statOrNothing } from "../../support/files.ts";
import type { Case } from "../dataset/dataset.ts";
import { restsOn } from "../recording/inputs.ts";
import { recordedInputs, runtimeFolder, trialStem } from "../recording/store.ts";

/** What a recorded trial saw of the skills. */
export interface RecordedTrial {
  saw(skill: string, part: "description" | "front matter" | "content"): boolean;
  searchedSkills: boolean;
}

export interface RecordedCase {
  isChanged: boolean;
  /** Whether the run uses a recording, and none has this case. */
  isMissing(): boolean;
  trials(): RecordedTrial[];
}

/** The recordings in `root` of these runtimes. With no `root` there are none. */
export function recordingsIn(root: string | undefined, runtimes: string[], changes: Changes) {
  const folders = root === undefined
    ? []
    : runtimes.map((name) => followLinks(runtimeFolder(root, name === OWN_RUNTIME ? undefined : name)));
  // The files of a case's trials differ only after the first dot of their names.
  const changedStems = new Set(
    changes.files.values().map((file) => join(dirname(file), basename(file).split(".")[0]!)),
  );
  return {
    /** The files that hold the settings under which each was recorded. */
    manifests: folders.map((folder) => join(folder, MANIFEST)),
    of(dataset: string, { id, name }: Case): RecordedCase {
      const names = [...new Set([id ?? name, name])];
      const stems = folders.flatMap((folder) => names.map((name) => trialStem(folder, dataset, name)));
      return {
        isChanged: stems.some((stem) => changedStems.has(stem)),
        isMissing: () => stems.length > 0 && !stems.some((stem) => statOrNothing(`${stem}.json`)),
        trials: () =>
          stems.flatMap(recordedInputs).map((inputs) => ({
            saw: (skill, part) => restsOn(inputs, skill, part),
            searchedSkills: "searches" in inputs,
          })),
      };
    },
  };
}
