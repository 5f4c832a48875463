import { useEffect, useRef } from "preact/hooks";
import { path, spaceOf } from "../../api/client";
import { useGet } from "../../api/hooks";
import { overrideRoute, suppress } from "../../api/overrides";
import type { Alert, AlertRule, Page, Suppression } from "../../api/types";
import { address, endpoint, moment, visible, visibleLines } from "../../format";
import { here, link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Button, Tool } from "../../ui/buttons";
import { Facts } from "../../ui/layout";
import { Await } from "../../ui/states";
import { toast } from "../../ui/toast";
import { NewBlock } from "../policies/Blocks";
import { MatchedBytes } from "./MatchedBytes";
import { Action, Priority, titleOf } from "./marks";

/** Overrides and blocks belong to whoever has the policy that ran the rule. */
const ownerOf = (alert: Alert) => spaceOf(alert.pass?.tenant);

export function AlertDetails({ id, onClose }: { id: string; onClose: () => void }) {
  const { space, mayWrite } = useSession();
  const route = space + path`/alerts/${id}`;
  const loaded = useGet<Alert>(route);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus({ preventScroll: true }), []);
  return (
    <section ref={panel} class="card panel stack" aria-label="Alert" tabIndex={-1}>
      <div class="card-head">
        <h2>{loaded.data ? titleOf(loaded.data) : "Alert"}</h2>
        <Tool icon="close" label="Close the alert" onClick={onClose} />
      </div>
      <Await of={loaded}>
        {(alert) => {
          const isOfRule = alert.alert?.signature_id !== undefined && !alert.pass?.function;
          return (
            <>
              <div class="row">
                <Priority of={alert.alert?.severity} />
                <Action of={alert} />
                <span class="muted grow">{visible(alert.alert?.category)}</span>
                {mayWrite && (
                  <NewBlock
                    label="Block the source"
                    kind="quiet"
                    space={ownerOf(alert)}
                    address={address(alert.src_ip)}
                    reason={`alert ${alert.id}`}
                  />
                )}
              </div>
              {mayWrite && isOfRule && <Suppressions alert={alert} />}
              <h3>Matched bytes</h3>
              <MatchedBytes alert={alert} />
              {isOfRule && <Rule route={`${route}/rules`} />}
              <h3>Flow</h3>
              <Summary alert={alert} />
              <details>
                <summary>The whole record</summary>
                <pre class="code">{visibleLines(JSON.stringify(alert, null, 2))}</pre>
              </details>
            </>
          );
        }}
      </Await>
    </section>
  );
}

function Suppressions({ alert }: { alert: Alert }) {
  const [source, destination] = [address(alert.src_ip), address(alert.dest_ip)];
  const silence = (wanted: Suppression, where: string) => async () => {
    const undo = await suppress(
      overrideRoute(ownerOf(alert), alert.alert?.signature_id ?? 0, alert.alert?.gid),
      wanted,
    );
    const said = `Rule ${alert.alert?.signature_id} is ${undo ? "now" : "already"} suppressed ${where}.`;
    toast({ text: alert.alert?.action === "blocked" ? `${said} It still drops.` : said, undo });
  };
  return (
    <div class="row">
      {source && destination && (
        <>
          <Button
            kind="primary"
            onClick={silence({ track: "by_src", ip: source }, `from ${source}`)}
          >
            Suppress from this source
          </Button>
          <Button
            label="Suppress to this destination"
            onClick={silence({ track: "by_dst", ip: destination }, `to ${destination}`)}
          >
            to this destination
          </Button>
        </>
      )}
      <Button label="Suppress everywhere" onClick={silence({}, "everywhere")}>
        everywhere
      </Button>
    </div>
  );
}

/** What a reader looks for first in each protocol's part of the record. */
const HIGHLIGHTS = [
  ["Host", "http", "hostname"],
  ["Method", "http", "http_method"],
  ["URL", "http", "url"],
  ["User agent", "http", "http_user_agent"],
  ["Server name", "tls", "sni"],
  ["Certificate", "tls", "subject"],
  ["DNS name", "dns", "query", "0", "rrname"],
] as const;

const dig = (record: unknown, members: readonly string[]) =>
  members.reduce((part, name) => (part as Record<string, unknown> | undefined)?.[name], record);

function Summary({ alert }: { alert: Alert }) {
  const { src_ip, src_port, dest_ip, dest_port, proto, pass } = alert;
  const filter = (name: string, value?: string | number, text: unknown = value) =>
    value && (
      <a href={here({ [name]: value })} title="Show only these alerts">
        {visible(text)}
      </a>
    );
  const trace = link("trace", {
    protocol: proto?.toLowerCase().replace("ipv6-icmp", "icmpv6"),
    ...flowOf(alert),
  });
  return (
    <Facts
      of={[
        ["Time", moment(Date.parse(alert.timestamp ?? ""))],
        ["Source", filter("source", src_ip, endpoint(src_ip, src_port))],
        ["Destination", filter("destination", dest_ip, endpoint(dest_ip, dest_port))],
        [
          "Protocol",
          proto && (
            <>
              {visible(
                [proto, alert.app_proto].filter((name) => name && name !== "failed").join(", "),
              )}{" "}
              · <a href={trace}>trace</a>
            </>
          ),
        ],
        ...HIGHLIGHTS.map(([name, ...members]): [string, string] => [
          name,
          visible(dig(alert, members)),
        ]),
        ["Sid", filter("sid", alert.alert?.signature_id)],
        ["Function", visible(pass?.function)],
        ["Tenant", !useSession().tenant && visible(pass?.tenant)],
        ["Policy", filter("policy", pass?.policy)],
        ["Device", filter("device", alert.host)],
      ]}
    />
  );
}

/** A policy goes by who opened the flow, and the alert may be on a reply. */
function flowOf(alert: Alert) {
  const flow = alert.flow?.src_ip ? alert.flow : alert;
  return {
    source: address(flow.src_ip),
    sourcePort: flow.src_port,
    destination: address(flow.dest_ip),
    destinationPort: flow.dest_port,
    vlan: alert.vlan?.[0],
    vni: alert.pass?.vni,
  };
}

function Rule({ route }: { route: string }) {
  return (
    <>
      <h3>Rule</h3>
      <Await of={useGet<Page<AlertRule>>(route)}>
        {({ items }) =>
          items.length === 0 ? (
            <p class="muted">No rule with this sid and message can be shown.</p>
          ) : (
            items.map(({ ruleSet, file, line, text }) => (
              <div key={ruleSet} class="stack tight">
                <p class="muted small">
                  {visible(ruleSet ? `${ruleSet}, ${file}` : "Own rules")}, line {line}
                </p>
                <pre class="code">{visibleLines(text)}</pre>
              </div>
            ))
          )
        }
      </Await>
    </>
  );
}
