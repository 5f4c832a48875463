import { path, spaceOf, write } from "../../api/client";
import { LIVE, useGet } from "../../api/hooks";
import type { Device } from "../../api/types";
import { OF_COUNTERS, RangeChoice, useRange } from "../../charts/ranges";
import { visible } from "../../format";
import { go, link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Ask, Confirm } from "../../ui/Dialog";
import { Card, Facts, Heading } from "../../ui/layout";
import { Ago } from "../../ui/marks";
import { Await, Notes } from "../../ui/states";
import { Drops, Traffic, useHistory } from "../overview/Traffic";
import { Load } from "./Load";
import { DeviceState, Enrolment } from "./parts";

const remarks = (notes: Device["errors"]) =>
  notes.map(({ tenant, message }) => (tenant ? `${tenant}: ${message}` : message));

export function DevicePage({ name }: { name: string }) {
  const { mayWrite } = useSession();
  const route = path`/devices/${name}`;
  const loaded = useGet<Device>(route, LIVE);
  const range = useRange(OF_COUNTERS);
  const history = useHistory(spaceOf(), range, name);
  return (
    <>
      <Heading
        title={visible(name)}
        actions={
          <>
            {loaded.data && <DeviceState of={loaded.data} />}
            <RangeChoice of={OF_COUNTERS} />
          </>
        }
      >
        <a href={link("devices")}>All devices</a> ·{" "}
        <a href={link("planner", { device: name })}>Plan its capacity</a>
      </Heading>
      <Await of={loaded}>
        {(device) => (
          <>
            <Notes tone="bad" of={remarks(device.errors)} />
            <Notes of={remarks(device.warnings)} />
            <div class="halves">
              <Traffic history={history} range={range} />
              <Drops history={history} range={range} />
            </div>
            <Load device={name} />
            <Card title="Agent" actions={mayWrite && <Actions route={route} name={name} />}>
              <Facts
                of={[
                  ["Revision", `${device.applied} of ${device.desired}`],
                  ["Version", visible(device.agent)],
                  ["Target", visible(device.target)],
                  ["Address", device.address],
                  ["Last seen", !device.connected && <Ago time={device.lastSeen} />],
                  [
                    "Certificate ends",
                    device.certificateExpires && <Ago time={device.certificateExpires} />,
                  ],
                  ...Object.entries(device.functions).map(
                    ([each, { running, state, restarts }]): [string, string] => [
                      `Function ${visible(each)}`,
                      `${running ? visible(state ?? "not reported") : "stopped"}, restarts: ${restarts}`,
                    ],
                  ),
                ]}
              />
            </Card>
          </>
        )}
      </Await>
    </>
  );
}

function Actions({ route, name }: { route: string; name: string }) {
  const renew = async () => (
    <Enrolment of={await write<Device>("POST", `${route}/token`, { body: {} })} />
  );
  const revoke = async () => {
    await write("POST", `${route}/revoke`);
  };
  const forget = async () => {
    await write("DELETE", route);
    go(link("devices"));
  };
  return (
    <>
      <Ask label="New token" submit="Make it" act={renew}>
        <p>
          For a replaced machine or an expired certificate. The old certificate works until the
          token is used.
        </p>
      </Ask>
      <Confirm verb="Revoke" name={name} act={revoke}>
        <p>
          This ends its connection and its certificates. It keeps enforcing what it has, and a new
          token brings it back.
        </p>
      </Confirm>
      <Confirm verb="Delete" name={name} act={forget}>
        <p>This revokes it, and forgets it and its functions' settings.</p>
      </Confirm>
    </>
  );
}
