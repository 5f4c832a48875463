import { keptStore, Store } from "../store";
import type { Notice, Page } from "./types";

/** Relative, so that a proxy may serve the controller under any path. */
const ROOT = "../api/v1";

export const token = keptStore("sessionStorage", "pass.token", "");
/** Rises with each change made here, so that what is shown is read again. */
export const changes = new Store(0);

let clockOffset = 0;

/** Milliseconds since 1970 by the controller's clock, which the charts go by. */
export const now = () => Date.now() + clockOffset;

export class Problem extends Error {
  /** `status` is 0 if there was no reply. */
  constructor(
    readonly status: number,
    detail: string,
    readonly errors: Notice[] = [],
  ) {
    super(detail);
  }

  static of(thrown: unknown): Problem {
    if (thrown instanceof Problem) return thrown;
    return new Problem(0, thrown instanceof Error ? thrown.message : String(thrown));
  }
}

export type Query = Record<string, string | number | boolean | undefined>;

export interface Options {
  /** Text, a file or a form goes as it is, and anything else as JSON. */
  body?: object | string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  token?: string;
}

/** Leaves out what is empty or false. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${path}${path.includes("?") ? "&" : "?"}${text}` : path;
}

/** A template whose values each stay one segment of the path. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export const spaceOf = (tenant?: string) => (tenant ? path`/tenants/${tenant}` : "/operator");

export async function send(method: string, route: string, options: Options = {}) {
  const { body, signal } = options;
  const bearer = options.token ?? token.value;
  const isRaw = typeof body !== "object" || body instanceof Blob || body instanceof FormData;
  const headers = new Headers({ Authorization: `Bearer ${bearer}`, ...options.headers });
  if (!isRaw) headers.set("Content-Type", "application/json");
  if (body instanceof Blob) headers.set("Content-Type", "application/octet-stream");
  const reply = await fetch(ROOT + route, {
    method,
    headers,
    signal,
    body: isRaw ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Problem(0, "The controller cannot be reached.");
  });
  const offset = Date.parse(reply.headers.get("Date") ?? "") - Date.now();
  clockOffset = Math.abs(offset) > 5000 ? offset : 0;
  if (reply.ok) return reply;
  if (reply.status === 401 && bearer === token.value) token.set("");
  const problem = await reply.json().catch(() => ({}));
  const detail = problem.detail ?? `The controller replied with status ${reply.status}.`;
  throw new Problem(reply.status, detail, problem.errors);
}

export async function call<T>(method: string, route: string, options?: Options): Promise<T> {
  const reply = await send(method, route, options);
  return reply.status === 204 ? (undefined as T) : reply.json();
}

export async function write<T>(method: string, route: string, options?: Options): Promise<T> {
  try {
    return await call<T>(method, route, options);
  } finally {
    // Also after a refusal, whose cause may be another's change.
    changes.set(changes.value + 1);
  }
}

export async function getAll<T>(route: string, signal?: AbortSignal): Promise<T[]> {
  const items: T[] = [];
  let after: string | undefined;
  do {
    const page = await call<Page<T>>("GET", withQuery(route, { limit: 1000, after }), { signal });
    items.push(...page.items);
    after = page.next ?? undefined;
  } while (after);
  return items;
}

/** Null where the controller says 404. */
export function unlessAbsent<T>(request: Promise<T>): Promise<T | null> {
  return request.catch((thrown) => {
    if (Problem.of(thrown).status === 404) return null;
    throw thrown;
  });
}

/** The header by which a write is refused if somebody else has been quicker. */
export const unchangedSince = (etag: string | null): Record<string, string> =>
  etag ? { "If-Match": etag } : { "If-None-Match": "*" };

/** A plain link would carry no token. */
export async function download(route: string, name: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send("GET", route)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
