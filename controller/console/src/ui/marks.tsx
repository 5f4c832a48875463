import type { ComponentChildren } from "preact";
import { now } from "../api/client";
import type { Flow } from "../api/types";
import { duration, endpoint, moment, percent, visible } from "../format";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** `warns` colours it as it nears its end. */
export function Meter({ label, share, warns }: { label: string; share: number; warns?: boolean }) {
  const tone = !warns || share < 0.7 ? "" : share < 0.9 ? "warn" : "bad";
  return (
    <span class={`meter ${tone}`} role="img" aria-label={`${label}: ${percent(share)}`}>
      <span style={{ width: `${Math.min(1, share) * 100}%` }} />
    </span>
  );
}

export function Ago({ time }: { time?: string }) {
  if (!time) return <span class="muted">never</span>;
  const seconds = (now() - Date.parse(time)) / 1000;
  const text = seconds < -5 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
  return (
    <time dateTime={time} title={moment(Date.parse(time))}>
      {Math.abs(seconds) <= 5 ? "just now" : text}
    </time>
  );
}

const PROTOCOLS: Record<number, string> = {
  1: "icmp",
  6: "tcp",
  17: "udp",
  58: "icmpv6",
  132: "sctp",
};

export function FlowName({ flow }: { flow: Flow }) {
  const protocol = PROTOCOLS[Number(flow.protocol)] ?? flow.protocol;
  return (
    <span class="mono nowrap">
      <span class="muted">{visible(protocol)}</span>{" "}
      {visible(endpoint(flow.source, flow.sourcePort))} →{" "}
      {visible(endpoint(flow.destination, flow.destinationPort))}
    </span>
  );
}
