const PLAIN = new Intl.NumberFormat("en");
const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function scaled(value: number, base: number, units: string[]): string {
  let step = 0;
  while (Math.abs(value) / base ** step >= 999.5 && step < units.length - 1) step++;
  return SHORT.format(value / base ** step) + units[step];
}

const prefixed = (unit: string) => ["", "k", "M", "G", "T", "P"].map((each) => ` ${each}${unit}`);

export const whole = (value: number) => PLAIN.format(value);
export const count = (value: number) => scaled(value, 1000, ["", "k", "M", "G", "T", "P"]);
export const bytes = (value: number) => scaled(value, 1000, prefixed("B"));
export const bitRate = (value: number) => scaled(value, 1000, prefixed("bit/s"));
export const packetRate = (value: number) => scaled(value, 1000, prefixed("pps"));
export const latency = (seconds: number) => scaled(seconds * 1e6, 1000, [" µs", " ms", " s"]);
export const percent = (share: number) => `${Number((share * 100).toFixed(share < 0.1 ? 1 : 0))}%`;
export const deviation = (share: number) => `${share < 0 ? "−" : "+"}${percent(Math.abs(share))}`;
export const plural = (n: number, one: string, many = `${one}s`) =>
  `${whole(n)} ${n === 1 ? one : many}`;
export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function duration(seconds: number): string {
  const units = [
    [86_400, "d"],
    [3600, "h"],
    [60, "min"],
  ] as const;
  const [size, unit] = units.find(([each]) => seconds >= each) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** Local time in the order of ISO 8601, which reads the same in every country. */
export function moment(time: number): string {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? "" : local.toISOString().slice(0, 19).replace("T", " ");
}

/** EVE writes IPv6 addresses out in full. */
export function address(written: unknown): string {
  const text = String(written ?? "");
  const url = `http://[${text}]`;
  return /^[0-9a-f:]+$/i.test(text) && URL.canParse(url) ? new URL(url).host.slice(1, -1) : text;
}

export function endpoint(host?: string, port?: number): string {
  const short = address(host);
  if (!port) return short;
  return short.includes(":") ? `[${short}]:${port}` : `${short}:${port}`;
}

/** Spells out the characters that could hide text or turn it round. */
export function visible(text: unknown): string {
  return String(text ?? "").replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (odd) => `\\u{${odd.codePointAt(0)?.toString(16)}}`,
  );
}

export const visibleLines = (text: string) =>
  text.replaceAll("\t", "  ").split(/\r?\n/).map(visible).join("\n");

/** "a, b" as a list. */
export const words = (text: string) => text.split(/[\s,]+/).filter(Boolean);
