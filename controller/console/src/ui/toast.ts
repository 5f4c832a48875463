import { Store } from "../store";

export interface Toast {
  text: string;
  isError?: boolean;
  undo?: () => Promise<unknown>;
}

const SHOWN_SECONDS = 8;
const SECONDS_TO_UNDO = 30;

export const latestToast = new Store<Toast | null>(null);

/** An error stays until it is closed or another toast comes. */
export function toast(shown: Toast): void {
  latestToast.set(shown);
  if (shown.isError) return;
  const seconds = shown.undo ? SECONDS_TO_UNDO : SHOWN_SECONDS;
  setTimeout(() => latestToast.value === shown && latestToast.set(null), seconds * 1000);
}
