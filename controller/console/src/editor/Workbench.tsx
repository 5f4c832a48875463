import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { call, Problem, unchangedSince, withQuery, write } from "../api/client";
import { useLoad, useSettled } from "../api/hooks";
import type { Notice, Outcome } from "../api/types";
import { plural, visible } from "../format";
import { useSession } from "../shell/session";
import { Button } from "../ui/buttons";
import { Card } from "../ui/layout";
import { Badge } from "../ui/marks";
import { Empty, Failure } from "../ui/states";
import { toast } from "../ui/toast";
import { CodeEditor, type Finding } from "./CodeEditor";
import { DiffView } from "./DiffView";
import type { Editing } from "./drafts";
import { lineOf } from "./lines";

/** What sets one kind of document apart. The controller alone decides what is valid. */
export interface Language {
  label: string;
  isYaml?: boolean;
  /** The request that makes a text current. */
  request: (text: string) => { method: string; body?: string };
  /** Where in the text a notice points; an empty stretch if nowhere. */
  place: (text: string, notice: Notice) => [number, number];
  /** The text as it would be stored, by the reply to a dry run. */
  stored: (text: string, reply: Outcome) => string;
}

interface Props {
  route: string;
  language: Language;
  draft: Editing;
  /** Where the cursor starts. */
  start?: (text: string) => number | undefined;
  /** Shown until there is a change. */
  help: ComponentChildren;
}

const NONE: Finding[] = [];

async function tryOut(route: string, language: Language, text: string, signal: AbortSignal) {
  const found = (notices: Notice[], severity: Finding["severity"]) =>
    notices.map((notice): Finding => {
      const [from, to] = language.place(text, notice);
      return { from, to, severity, message: visible(notice.detail) };
    });
  const { method, body } = language.request(text);
  try {
    const reply = await call<Outcome>(method, withQuery(route, { dryRun: true }), { body, signal });
    return { stored: language.stored(text, reply), findings: found(reply.warnings, "warning") };
  } catch (thrown) {
    const { status, errors, message } = Problem.of(thrown);
    if (![400, 413, 422].includes(status)) throw thrown;
    return { findings: found(errors.length ? errors : [{ detail: message }], "error") };
  }
}

/** An editor whose draft is checked by a dry run as it is typed, beside what it would change. */
export function Workbench({ route, language, draft, start, help }: Props) {
  const { mayWrite } = useSession();
  const [jump, setJump] = useState(() => {
    const to = start?.(draft.text);
    return to === undefined ? undefined : { to };
  });
  const isSettled = useSettled(draft.text) === draft.text;
  const { data: trial, error } = useLoad(
    draft.isChanged && isSettled ? draft.text : null,
    (signal) => tryOut(route, language, draft.text, signal),
  );
  const findings = trial?.findings ?? NONE;
  const isValid = trial?.stored !== undefined;

  const apply = async () => {
    const { method, body } = language.request(draft.text);
    const headers = unchangedSince(draft.base.etag);
    const { revision } = await write<Outcome>(method, route, { body, headers });
    draft.discard();
    toast({ text: `Saved as revision ${revision}.` });
  };
  const discard = () => {
    const { text } = draft;
    draft.discard();
    toast({ text: "The draft is discarded.", undo: async () => draft.edit(text) });
  };

  const verdict = !trial ? (
    <Badge>Checking…</Badge>
  ) : isValid ? (
    <Badge tone="good">Valid</Badge>
  ) : (
    <Badge tone="bad">{plural(findings.length, "error")}</Badge>
  );
  return (
    <div class="workbench">
      <Card
        title={language.label}
        actions={<span role="status">{draft.isChanged && verdict}</span>}
      >
        <CodeEditor
          label={`${language.label} text`}
          text={draft.text}
          isYaml={language.isYaml}
          isReadOnly={!mayWrite}
          findings={findings}
          jump={jump}
          onEdit={draft.edit}
        />
      </Card>
      <Card
        title="Changes"
        actions={
          draft.isChanged && (
            <>
              <Button onClick={discard}>Discard</Button>
              <Button kind="primary" disabled={!isValid || draft.isStale} onClick={apply}>
                Apply
              </Button>
            </>
          )
        }
      >
        {draft.isStale && (
          <div class="note warn stack">
            This has been changed since you began your draft.
            <div class="row">
              <Button onClick={draft.merge}>Merge my edits</Button>
              <Button onClick={draft.overrule}>Keep my draft</Button>
            </div>
          </div>
        )}
        <Failure error={error} />
        {findings.slice(0, 20).map(({ from, to, message, severity }) => (
          <button
            key={`${from} ${message}`}
            type="button"
            class={`note ${severity === "error" ? "bad" : "warn"}`}
            onClick={() => setJump({ to: from })}
          >
            {from < to && <b>Line {lineOf(draft.text, from)}: </b>}
            {message}
          </button>
        ))}
        {draft.isChanged ? (
          <DiffView before={draft.base.text} after={trial?.stored ?? draft.text} />
        ) : (
          <Empty title={mayWrite ? "No changes yet" : "A viewer cannot make changes"}>
            {mayWrite && help}
          </Empty>
        )}
      </Card>
    </div>
  );
}
