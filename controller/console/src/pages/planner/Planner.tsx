import { call, path, unlessAbsent } from "../../api/client";
import { useAll, useLoad } from "../../api/hooks";
import type { Device } from "../../api/types";
import { go, here, link, useRoute } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Heading } from "../../ui/layout";
import { Await, Empty } from "../../ui/states";
import { Calibration } from "./Calibration";
import { Prediction } from "./Prediction";
import { ScaleOut } from "./ScaleOut";
import type { Calibrated } from "./types";

export function Planner() {
  const devices = useAll<Device>("/devices");
  const name = useRoute().query.device ?? devices.data?.[0]?.name;
  return (
    <>
      <Heading
        title="Planner"
        actions={
          name && (
            <select
              aria-label="Device"
              value={name}
              onChange={(event) => go(here({ device: event.currentTarget.value }))}
            >
              {devices.data?.map((each) => (
                <option key={each.name}>{each.name}</option>
              ))}
            </select>
          )
        }
      >
        How much a device can inspect follows from the types of its packets more than from their
        size
      </Heading>
      <Await of={devices}>
        {() =>
          name ? (
            <Plans key={name} route={path`/devices/${name}`} />
          ) : (
            <div class="card">
              <Empty title="There is no device to plan for">
                <a href={link("devices")}>Enrol a device</a>
              </Empty>
            </div>
          )
        }
      </Await>
    </>
  );
}

function Plans({ route }: { route: string }) {
  const { mayWrite } = useSession();
  const calibration = useLoad(route, (signal) =>
    unlessAbsent(call<Calibrated>("GET", `${route}/calibration`, { signal })),
  );
  return (
    <Await of={calibration}>
      {(found) => (
        <>
          <Calibration route={route} found={found} />
          {found && mayWrite && (
            <>
              <Prediction route={route} />
              <ScaleOut route={route} />
            </>
          )}
        </>
      )}
    </Await>
  );
}
