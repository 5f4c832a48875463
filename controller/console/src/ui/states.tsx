import type { ComponentChildren } from "preact";
import type { Problem } from "../api/client";
import type { Loaded } from "../api/hooks";
import { visible, visibleLines } from "../format";

/** In place of a list with nothing in it. Its children say what to do next. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error }: { error?: Problem }) {
  if (!error) return null;
  const causes = error.errors.filter(({ detail }) => !error.message.includes(detail));
  return (
    <div class="note bad" role="alert">
      {visibleLines(error.message)}
      {causes.slice(0, 20).map(({ pointer, detail }) => (
        <div key={`${pointer}${detail}`}>{visible(pointer ? `${pointer}: ${detail}` : detail)}</div>
      ))}
    </div>
  );
}

export function Notes({ of, tone = "warn" }: { of?: string[]; tone?: "warn" | "bad" | "info" }) {
  return (
    <>
      {[...new Set(of)].slice(0, 20).map((text) => (
        <p key={text} class={`note ${tone}`}>
          {visible(text)}
        </p>
      ))}
    </>
  );
}

/** Keeps showing the last data beside an error, since a controller may be away only briefly. */
export function Await<T>(props: { of: Loaded<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = props.of;
  return (
    <>
      <Failure error={error} />
      {data !== undefined ? props.children(data) : !error && <div class="loading">Loading…</div>}
    </>
  );
}
