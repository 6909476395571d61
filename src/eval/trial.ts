import type { EventListener, SelectMode } from "../agent/events.ts";
import type { Model } from "../model/model.ts";
import type { Catalogue } from "../routing/router.ts";
import type { Grants, ToolboxOptions } from "../tools/tool.ts";
import type { Case, Dataset } from "./dataset/dataset.ts";

/** A dataset and the skills that it runs against. */
export interface Suite {
  dataset: Dataset;
  catalogue: Catalogue;
}

/** One run of one case. */
export interface Trial {
  dataset: string;
  testCase: Case;
  /** Empty in a baseline. */
  catalogue: Catalogue;
  attempt: number;
  baseline: boolean;
  fingerprint: string;
}

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
}

/** What shapes the results, apart from the cases and the skills. A recording keeps it, so it holds no secret. */
export interface EvalSettings {
  /** Both are null with no model. */
  provider: string | null;
  model: string | null;
  judgeModel?: string;
  embedder?: string;
  select: SelectMode;
  maxSteps?: number;
  maxTokens?: number;
  repeat: number;
  baseline: boolean;
  grants: Omit<Grants, "write">;
  price?: Price;
}

/** The settings, and the means to act on them. */
export interface Harness {
  settings: EvalSettings;
  /** Absent with no model, and in a replay. */
  modelNamed?: (name: string) => Model;
  timeoutSeconds?: number;
  /** Gives a listener for one live conversation. */
  observe?: () => EventListener;
  tools: Pick<ToolboxOptions, "env" | "toolTimeoutMs" | "onNotice">;
}
