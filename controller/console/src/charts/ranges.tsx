import { now } from "../api/client";
import { here, useRoute } from "../shell/router";

/** A stretch of time that ends now. Each `step` is a multiple of the controller's for it. */
export interface Range {
  name: string;
  words: string;
  seconds: number;
  step: number;
}

const QUARTER: Range = { name: "15m", words: "the last 15 minutes", seconds: 900, step: 10 };
const HOUR: Range = { name: "1h", words: "the last hour", seconds: 3600, step: 60 };
const DAY: Range = { name: "24h", words: "the last 24 hours", seconds: 86_400, step: 900 };
const WEEK: Range = { name: "7d", words: "the last 7 days", seconds: 604_800, step: 7200 };
const MONTH: Range = { name: "30d", words: "the last 30 days", seconds: 2_592_000, step: 28_800 };

/** The first is the default. */
export type Ranges = [Range, ...Range[]];
export const OF_COUNTERS: Ranges = [QUARTER, HOUR, DAY, WEEK];
export const OF_ALERTS: Ranges = [DAY, QUARTER, HOUR, WEEK, MONTH];

export function useRange(ranges: Ranges): Range {
  const { range } = useRoute().query;
  return ranges.find(({ name }) => name === range) ?? ranges[0];
}

export function RangeChoice({ of }: { of: Ranges }) {
  const chosen = useRange(of);
  const isZoomed = Boolean(useRoute().query.until);
  return (
    <nav class="segments" aria-label="Time range">
      {of
        .toSorted((a, b) => a.seconds - b.seconds)
        .map((range) => (
          <a
            key={range.name}
            href={here({ range: range.name, since: "", until: "" })}
            aria-current={(range === chosen && !isZoomed) || undefined}
          >
            {range.name}
          </a>
        ))}
    </nav>
  );
}

/** The steps of a range, with room for those that the API leaves out. Times are milliseconds. */
export class Timeline {
  readonly starts: number[];
  readonly step: number;

  constructor(
    range: Pick<Range, "seconds" | "step">,
    private readonly end = now(),
  ) {
    this.step = range.step * 1000;
    const first = Math.floor((end - range.seconds * 1000) / this.step) * this.step;
    const length = Math.ceil((end - first) / this.step);
    this.starts = Array.from({ length }, (_, i) => first + i * this.step);
  }

  sums<T extends { time: string }>(rows: T[], value: (row: T) => number | undefined): number[] {
    const sums = this.starts.map(() => 0);
    for (const row of rows) {
      const index = Math.floor((Date.parse(row.time) - (this.starts[0] ?? 0)) / this.step);
      if (index >= 0 && index < sums.length) sums[index] = (sums[index] ?? 0) + (value(row) ?? 0);
    }
    return sums;
  }

  /** For each second. The last step is still filling, so it is taken with the one before. */
  rates(sums: number[]): number[] {
    const rates = sums.map((each) => (each * 1000) / this.step);
    const [before = 0, last = 0] = sums.slice(-2);
    return rates.with(-1, ((before + last) * 1000) / (this.end - (this.starts.at(-2) ?? 0)));
  }
}
