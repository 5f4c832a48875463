import { Document, isMap, isNode, isScalar, isSeq, parseDocument, visit, YAMLSeq } from "yaml";
import { send } from "../../api/client";
import { useLoad } from "../../api/hooks";
import type { Config, Notice, Policy } from "../../api/types";
import type { Original } from "../../editor/drafts";
import { spanOfLine } from "../../editor/lines";
import type { Language } from "../../editor/Workbench";

export const USUAL_PRIORITY = 1000;

const LAYOUT = { lineWidth: 0, flowCollectionPadding: false };
const MEMBERS = [
  "policies",
  "default",
  "variables",
  "overrides",
  "linkControl",
  "otherFrames",
  "audit",
];

/** In the order in which they are tried. The controller has sorted them by name. */
export const byPriority = (policies: Policy[]) =>
  policies.toSorted((a, b) => (a.priority ?? USUAL_PRIORITY) - (b.priority ?? USUAL_PRIORITY));

function tidied(value: unknown): Document {
  const document = new Document(value);
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar);
    },
  });
  return document;
}

export const toYaml = (value: unknown) =>
  value === undefined ? "" : tidied(value).toString(LAYOUT);

function textOf(config: Config): string {
  const members = Object.entries({ ...config, policies: byPriority(config.policies) });
  return toYaml(
    Object.fromEntries(MEMBERS.flatMap((name) => members.filter(([each]) => each === name))),
  );
}

export function useConfig(space: string) {
  const route = `${space}/config`;
  const read = async (signal: AbortSignal): Promise<Original & { config: Config }> => {
    const reply = await send("GET", route, { signal });
    const config: Config = await reply.json();
    return { config, text: textOf(config), etag: reply.headers.get("ETag") };
  };
  return useLoad(route, read, 10_000);
}

/** Every scalar stays as it is spelt, so that the controller reads what the user wrote. */
const parse = (text: string) => parseDocument(text, { schema: "failsafe", logLevel: "silent" });

/** A PUT keeps a member that is left out, but whoever deletes one from the text means it gone. */
export function bodyOf(text: string, live: Config): string {
  const document = parse(text);
  if (document.errors.length > 0 || !isMap(document.contents)) return text;
  const gone = Object.keys(live).filter((name) => !document.has(name));
  for (const name of gone) document.set(name, "null");
  return gone.length > 0 ? document.toString(LAYOUT) : text;
}

function place(text: string, { pointer = "", detail }: Notice): [number, number] {
  const restOfLine = (from: number): [number, number] => [from, `${text}\n`.indexOf("\n", from)];
  const line = /^line (\d+), column/.exec(detail)?.[1];
  if (line && !pointer) return spanOfLine(text, Number(line));
  let node: unknown = parse(text).contents;
  let start: number | undefined;
  for (const step of pointer.split("/").slice(1)) {
    const name = step.replaceAll("~1", "/").replaceAll("~0", "~");
    const pair = isMap(node) ? node.items.find(({ key }) => String(key) === name) : undefined;
    node = isSeq(node) ? node.items[Number(name)] : pair?.value;
    const named = pair?.key ?? node;
    start = (isNode(named) ? named.range?.[0] : undefined) ?? start;
  }
  return start === undefined ? [0, 0] : restOfLine(start);
}

export const languageOf = (live: Config): Language => ({
  label: "Policy document",
  isYaml: true,
  request: (text) => ({ method: "PUT", body: bodyOf(text, live) }),
  place,
  stored: (_, reply) => textOf(reply as unknown as Config),
});

export function startOf(text: string, name: string): number | undefined {
  const list = parse(text).get("policies");
  const policy = isSeq(list)
    ? list.items.find((each) => isMap(each) && each.get("name") === name)
    : null;
  return isNode(policy) ? policy.range?.[0] : undefined;
}

/** Puts it where the controller's order has it, and keeps the comments of the draft. */
export function withPolicy(text: string, policy: Policy): string {
  const document = parseDocument(text, { logLevel: "silent" });
  if (document.errors.length > 0 || !isMap(document.contents)) {
    throw new Error("Your draft is not valid YAML. Mend or discard it in the editor first.");
  }
  const found = document.get("policies");
  const list = isSeq(found) ? found : new YAMLSeq();
  const priority = policy.priority ?? USUAL_PRIORITY;
  const later = list.items.findIndex((each) => {
    if (!isMap(each)) return false;
    const other = Number(each.get("priority") ?? USUAL_PRIORITY);
    return other > priority || (other === priority && String(each.get("name")) > policy.name);
  });
  list.items.splice(later < 0 ? list.items.length : later, 0, tidied(policy).contents);
  list.flow = false;
  document.set("policies", list);
  return document.toString(LAYOUT);
}
