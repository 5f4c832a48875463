import { structuredPatch } from "diff";
import { useMemo } from "preact/hooks";
import { visibleLines } from "../format";

const MOST_LINES = 2000;
const PATIENCE_MILLISECONDS = 1000;

export function DiffView({ before, after }: { before: string; after: string }) {
  const lines = useMemo(
    () =>
      structuredPatch("", "", before, after, "", "", { context: 3, timeout: PATIENCE_MILLISECONDS })
        ?.hunks.flatMap((hunk, i) => (i === 0 ? hunk.lines : [" ⋯", ...hunk.lines]))
        .filter((line) => !line.startsWith("\\")),
    [before, after],
  );
  if (!lines) return <p class="muted">There are too many changes to show.</p>;
  if (lines.length === 0) return <p class="muted">This changes nothing.</p>;
  return (
    <pre class="code diff">
      {lines.slice(0, MOST_LINES).map((line, number) => {
        const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
        return (
          <Line key={number}>{`${line.charAt(0)} ${visibleLines(line.slice(1).trimEnd())}`}</Line>
        );
      })}
      {lines.length > MOST_LINES && <span>and {lines.length - MOST_LINES} more lines</span>}
    </pre>
  );
}
