import { applyPatch, structuredPatch } from "diff";
import { keptStore, useStore } from "../store";

/** A text as the controller has it. Its ETag is null if there is none yet. */
export interface Original {
  text: string;
  etag: string | null;
}

interface Draft {
  base: Original;
  text: string;
}

/** By the route that each is for. They outlive a reload and an expired token, but not the tab. */
export const drafts = keptStore<Record<string, Draft>>("sessionStorage", "pass.drafts", {});

export const useDraftText = (route: string) => useStore(drafts)[route]?.text;

export function useDraft(route: string, live: Original) {
  const draft = useStore(drafts)[route];
  const base = draft?.base ?? live;
  const keep = (next: Draft) => {
    const { [route]: _, ...others } = drafts.value;
    drafts.set(next.text === next.base.text ? others : { ...others, [route]: next });
  };
  const text = draft?.text ?? live.text;
  return {
    text,
    base,
    isChanged: draft !== undefined,
    /** Somebody has changed the original since the draft was begun. */
    isStale: base.etag !== live.etag,
    edit: (edited: string) => keep({ base, text: edited }),
    discard: () => keep({ base, text: base.text }),
    /** Carries the edits over to the live text, or throws where both changed the same lines. */
    merge: () => {
      const patch = structuredPatch("", "", base.text, text, "", "", { context: 2 });
      const merged = applyPatch(live.text, patch);
      if (merged === false) {
        throw new Error(
          "Both changed the same lines. Keep your draft and review it, or discard it.",
        );
      }
      keep({ base: live, text: merged });
    },
    overrule: () => keep({ base: live, text }),
  };
}

export type Editing = ReturnType<typeof useDraft>;
