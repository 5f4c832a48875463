import { useGet } from "../api/hooks";
import type { Status } from "../api/types";
import { plural, visible } from "../format";
import { link } from "../shell/router";
import { useSession } from "../shell/session";
import { Card } from "../ui/layout";
import { Badge, type Tone } from "../ui/marks";
import { Await, Empty } from "../ui/states";
import { Table } from "../ui/Table";

export const useStatus = () => useGet<Status>(`${useSession().space}/status`, 1000);

function summary({ desired, live, devices }: Status): [Tone, string] {
  const refusing = devices.filter((device) => device.errors.length > 0).length;
  const done = devices.filter((device) => device.applied >= desired).length;
  if (devices.length === 0) return ["warn", "No device enforces this"];
  if (refusing > 0) return ["bad", `Refused by ${plural(refusing, "device")}`];
  if (!live)
    return ["warn", `Revision ${desired} is on ${done} of ${plural(devices.length, "device")}`];
  const away = devices.filter((device) => !device.connected).length;
  return away > 0
    ? ["warn", `${plural(away, "device")} offline`]
    : ["good", `Revision ${desired} is live`];
}

export function RolloutBadge() {
  const { data, error } = useStatus();
  const [tone, text] = error ? (["bad", "Status unknown"] as const) : data ? summary(data) : [];
  return (
    <span role="status" aria-label="Rollout">
      {text && (
        <a class={`badge dot ${tone}`} href={link("policies/history")}>
          {text}
        </a>
      )}
    </span>
  );
}

export function Progress(props: { connected: boolean; isRefusing: boolean; isBehind: boolean }) {
  if (props.isRefusing) return <Badge tone="bad">refusing</Badge>;
  if (!props.connected) return <Badge tone="bad">offline</Badge>;
  return props.isBehind ? (
    <Badge tone="warn">catching up</Badge>
  ) : (
    <Badge tone="good">in step</Badge>
  );
}

export function NoDevices() {
  return (
    <Empty title="No device enforces this yet">
      {useSession().me.tenant ? (
        "Ask your operator to place you on a device."
      ) : (
        <a href={link("devices")}>Enrol a device</a>
      )}
    </Empty>
  );
}

export function Rollout() {
  return (
    <Card title="Rollout">
      <Await of={useStatus()}>
        {({ desired, devices }) => (
          <Table
            label="Rollout"
            rows={devices}
            id={(row) => row.device}
            empty={<NoDevices />}
            columns={[
              { head: "Device", cell: (row) => row.device },
              {
                head: "State",
                cell: (row) => (
                  <Progress
                    connected={row.connected}
                    isRefusing={row.errors.length > 0}
                    isBehind={row.applied < desired}
                  />
                ),
              },
              { head: "Applied", kind: "number", cell: (row) => row.applied },
              {
                head: "Remarks",
                kind: "wide",
                cell: (row) =>
                  [...row.errors, ...row.warnings]
                    .slice(0, 10)
                    .map((text) => <div key={text}>{visible(text)}</div>),
              },
            ]}
          />
        )}
      </Await>
    </Card>
  );
}
