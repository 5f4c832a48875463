import type { Device } from "../../api/types";
import { Secret } from "../../ui/Dialog";
import { Badge } from "../../ui/marks";
import { Progress } from "../Rollout";

export function DeviceState({ of }: { of: Device }) {
  if (of.state === "new") return <Badge tone="info">awaits its agent</Badge>;
  if (of.state === "revoked") return <Badge>revoked</Badge>;
  return (
    <Progress
      connected={of.connected}
      isRefusing={of.errors.length > 0}
      isBehind={of.applied < of.desired}
    />
  );
}

export function Enrolment({ of }: { of: Device }) {
  return (
    <Secret
      text={`PASS_ENROL_TOKEN=${of.token} pass-agent --controller HOST:7443 --inside eth1 --outside eth2`}
    >
      Run this on {of.name}, with the controller's southbound address and the device's own
      interfaces. The token works once, within a day.
    </Secret>
  );
}
