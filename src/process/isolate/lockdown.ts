/**
 * Sets up the globals that a skill's code sees.
 *
 * The worker has no permissions, but Deno lets it `import()` local files all the same. So no code that runs
 * here may hold the `import` keyword, and nothing that could make code from text is left within reach.
 *
 * The `ses` library does the same, but refuses valid code that holds `<!--` or `import(` in a string, and its frozen
 * built-ins stop mathjs from loading.
 */

const KEPT_GLOBALS = new Set(
  `globalThis self undefined NaN Infinity Object Function Array Boolean Number BigInt String Symbol Date RegExp Promise
  Proxy Reflect JSON Math Intl Temporal Iterator Map Set WeakMap WeakSet WeakRef DisposableStack AsyncDisposableStack
  Error AggregateError EvalError RangeError ReferenceError SuppressedError SyntaxError TypeError URIError DOMException
  ArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
  Float16Array Float32Array Float64Array BigInt64Array BigUint64Array parseInt parseFloat isNaN isFinite
  encodeURI encodeURIComponent decodeURI decodeURIComponent escape unescape atob btoa structuredClone queueMicrotask
  setTimeout clearTimeout setInterval clearInterval URL URLSearchParams TextEncoder TextDecoder Headers Response Blob
  ReadableStream AbortController AbortSignal crypto performance console`.split(/\s+/),
);

type ModuleBody = (require: (name: string) => unknown, module: object, exports: unknown) => Promise<void>;

const AsyncFunction = (async () => {}).constructor as new (...source: string[]) => ModuleBody;

/** Escapes a letter of "import". Strings, regexes and names keep their meaning, but the keyword stops parsing. */
export function withoutImportKeyword(code: string): string {
  return code.replaceAll("import", "i\\u006dport");
}

/** Call it before any of the skill's code has run, since that code could tamper with the built-ins used here. */
export function compileModule(code: string): ModuleBody {
  return new AsyncFunction("require", "module", "exports", withoutImportKeyword(code));
}

export function lockDown(log: (...values: unknown[]) => void): void {
  const scope = globalThis as Record<string, unknown>;
  for (const sample of [function () {}, function* () {}, async function () {}, async function* () {}]) {
    const prototype = Object.getPrototypeOf(sample);
    const refuse = function (): never {
      throw new EvalError("The isolate does not make code from text.");
    };
    Object.defineProperty(prototype, "constructor", { value: Object.assign(refuse, { prototype }) });
  }
  scope.Function = Function.prototype.constructor;
  // Timers evaluate a string that is given in place of a function.
  for (const name of ["setTimeout", "setInterval"] as const) {
    const start = globalThis[name];
    scope[name] = (run: (...args: unknown[]) => void, ms?: number, ...args: unknown[]): number =>
      Number(start(() => run(...args), ms));
  }
  scope.console = Object.fromEntries(Object.keys(console).map((name) => [name, log]));
  for (const name of Object.getOwnPropertyNames(scope)) {
    if (!KEPT_GLOBALS.has(name)) Reflect.deleteProperty(scope, name);
  }
}

const NOW_AS: Record<string, (time: Temporal.ZonedDateTime) => unknown> = {
  instant: (time) => time.toInstant(),
  zonedDateTimeISO: (time) => time,
  plainDateTimeISO: (time) => time.toPlainDateTime(),
  plainDateISO: (time) => time.toPlainDate(),
  plainTimeISO: (time) => time.toPlainTime(),
};

/**
 * Makes `Date` and `Temporal.Now` read a clock that a replay can set, and gives the function that sets it. The next
 * reading is exactly the time that was set, however long the tool took to start, and the clock runs on from there.
 */
export function installClock(): (time?: number) => void {
  const RealDate = Date;
  let start: number | undefined;
  let offset = 0;
  function now(): number {
    const real = RealDate.now();
    if (start !== undefined) offset = start - real;
    start = undefined;
    return real + offset;
  }

  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    get: (target, name) => name === "now" ? now : Reflect.get(target, name),
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, subclass) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], subclass),
  });
  for (const [name, convert] of Object.entries(NOW_AS)) {
    const read = (zone = Temporal.Now.timeZoneId()): unknown =>
      convert(Temporal.Instant.fromEpochMilliseconds(now()).toZonedDateTimeISO(zone));
    Object.defineProperty(Temporal.Now, name, { value: read });
  }
  return (time) => {
    start = time;
    offset = 0;
  };
}
