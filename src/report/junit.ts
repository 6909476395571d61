import type { Status } from "../eval/log/result.ts";
import { sum } from "../support/numbers.ts";
import { oneLine } from "../support/terminal_text.ts";
import { type Content, markup } from "./markup.ts";

const ELEMENTS = { fail: "failure", error: "error", skipped: "skipped" };

export interface TestCase {
  classname: string;
  name: string;
  status: Status;
  /** These three are written only for a case that did not pass. */
  message?: string;
  type?: string | null;
  details?: string;
  output?: string | null;
  seconds?: number;
}

export interface TestSuite {
  name: string;
  /** Pairs of name and value. */
  properties?: string[][];
  cases: TestCase[];
  output?: string;
}

function attributes(values: Record<string, string | number | null | undefined>): Content {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== null);
  return given.map(([name, value]) => markup` ${name}="${oneLine(String(value))}"`);
}

function totals(name: string, cases: TestCase[]): Content {
  const count = (wanted: Status): number => cases.filter(({ status }) => status === wanted).length;
  const counts = { failures: count("fail"), errors: count("error"), skipped: count("skipped") };
  const time = sum(cases.map(({ seconds }) => seconds ?? 0)).toFixed(3);
  return attributes({ name, tests: cases.length, ...counts, time });
}

function caseXml({ classname, name, status, message, type, details, output, seconds }: TestCase): Content {
  const element = status !== "pass" && ELEMENTS[status];
  return [
    markup`    <testcase${attributes({ name, classname, time: seconds })}>\n`,
    element && markup`      <${element}${attributes({ message, type })}>${details}</${element}>\n`,
    output && markup`      <system-out>${output}</system-out>\n`,
    markup`    </testcase>\n`,
  ];
}

function suiteXml({ name, properties, cases, output }: TestSuite): Content {
  const lines = properties?.map(([name, value]) => markup`      <property${attributes({ name, value })}/>\n`);
  return [
    markup`  <testsuite${totals(name, cases)}>\n`,
    lines && markup`    <properties>\n${lines}    </properties>\n`,
    cases.map(caseXml),
    output && markup`    <system-out>${output}</system-out>\n`,
    markup`  </testsuite>\n`,
  ];
}

export function junitXml(name: string, suites: TestSuite[]): string {
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites${totals(name, suites.flatMap(({ cases }) => cases))}>
${suites.map(suiteXml)}</testsuites>
`.text;
}
