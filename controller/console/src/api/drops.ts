import { sum } from "../format";
import type { Tally } from "./types";

/** From protocol/contract.toml, by build.js. */
declare const DROP_REASONS: Record<string, { text: string }>;

const MEANINGS = new Map(
  Object.entries(DROP_REASONS).map(([name, { text }]) => [`drop.${name}`, text]),
);

export const meaningOf = (counter: string) => MEANINGS.get(counter) ?? "";
export const reasonOf = (counter: string) => counter.replace(/^drop\./, "").replaceAll("_", " ");
export const dropsOf = (tally: Tally = {}) =>
  Object.entries(tally).filter(([name]) => name.startsWith("drop."));
export const dropped = (tally?: Tally) => sum(dropsOf(tally).map(([, packets]) => packets));
