import { useLayoutEffect, useRef } from "preact/hooks";
import { keptStore } from "../store";

/** Keys without a modifier get in the way of speech input, so they can be turned off. */
export const shortcutsAreOn = keptStore("localStorage", "pass.shortcuts", true);

const TYPING = "input, select, textarea, [contenteditable=true], dialog";
const SEQUENCE_MILLISECONDS = 1500;

/** By key, or by "g" and a key, as in "g a". */
export function useKeys(actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    let prefixedUntil = 0;
    const press = (event: KeyboardEvent) => {
      const target = event.composedPath()[0];
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (target instanceof Element && target.closest(TYPING)) return;
      if (!shortcutsAreOn.value && event.key.length === 1) return;
      const action = latest.current[event.timeStamp < prefixedUntil ? `g ${event.key}` : event.key];
      prefixedUntil = event.key === "g" ? event.timeStamp + SEQUENCE_MILLISECONDS : 0;
      if (action) {
        event.preventDefault();
        action();
      }
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}
