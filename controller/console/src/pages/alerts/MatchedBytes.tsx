import type { Alert, Match } from "../../api/types";
import { visible } from "../../format";

const ROW = 16;
const MOST_BYTES = 4096;

function decode(base64: string): number[] {
  try {
    return [...atob(base64).slice(0, MOST_BYTES)].map((byte) => byte.charCodeAt(0));
  } catch {
    return [];
  }
}

const hex = (value: number, digits = 2) => value.toString(16).padStart(digits, "0");
const glyph = (byte: number) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : "·");

/** Bytes from `from` up to `to`, with one <mark> round each run of matched ones. */
function marked(
  bytes: number[],
  spans: Match["spans"],
  from: number,
  to: number,
  show: (byte: number) => string,
  gap = "",
) {
  const runs: { at: number; isMatch: boolean; texts: string[] }[] = [];
  bytes.slice(from, to).forEach((byte, i) => {
    const at = from + i;
    const isMatch = spans.some(([start, length]) => at >= start && at < start + length);
    if (runs.at(-1)?.isMatch !== isMatch) runs.push({ at, isMatch, texts: [] });
    runs.at(-1)?.texts.push(show(byte));
  });
  return runs.flatMap(({ at, isMatch, texts }) => [
    at > from && gap,
    isMatch ? <mark key={at}>{texts.join(gap)}</mark> : texts.join(gap),
  ]);
}

/** Only printable ASCII is shown as itself, so the bytes can neither hide nor reorder anything. */
export function MatchedBytes({ alert }: { alert: Alert }) {
  const { buffer, data, start, spans } = alert.pass?.match ?? {
    buffer: "payload",
    data: alert.payload ?? "",
    start: 0,
    spans: [],
  };
  const bytes = decode(data);
  if (bytes.length === 0) {
    return (
      <p class="muted">This alert carries no bytes, as with a rule that looks only at headers.</p>
    );
  }
  const rows = Array.from({ length: Math.ceil(bytes.length / ROW) }, (_, row) => row * ROW);
  const asText = (byte: number) => (byte === 0x0a ? "↵\n" : glyph(byte));
  return (
    <>
      <p class="muted small">
        In <code>{visible(buffer)}</code>, from byte {start}
      </p>
      <pre class="code bytes">{marked(bytes, spans, 0, bytes.length, asText)}</pre>
      <details open={bytes.filter((byte) => glyph(byte) === "·").length > bytes.length / 4}>
        <summary>Hex</summary>
        <pre class="code dump">
          {rows.map((at) => (
            <span key={at}>
              <span class="muted">{hex(start + at, 4)}</span>
              <span class="hex">
                {marked(bytes, spans, at, at + ROW, (byte) => hex(byte), " ")}
              </span>
              <span>{marked(bytes, spans, at, at + ROW, glyph)}</span>
            </span>
          ))}
        </pre>
      </details>
    </>
  );
}
