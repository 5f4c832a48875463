import { useGet } from "../../api/hooks";
import type { Config, Page, Status } from "../../api/types";
import { link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Card } from "../../ui/layout";

/** What is still missing before traffic is inspected, until nothing is. */
export function FirstSteps() {
  const { me, tenant, space, mayWrite } = useSession();
  const status = useGet<Status>(`${space}/status`).data;
  const config = useGet<Config>(`${space}/config`).data;
  const tenants = useGet<Page<unknown>>(tenant ? null : "/tenants?limit=1").data;
  if (!status || !config || (!tenant && !tenants) || !mayWrite) return null;
  const steps = [
    status.devices.length === 0 &&
      (me.tenant ? (
        "Ask your operator to place you on a device."
      ) : (
        <>
          <a href={link("devices")}>Enrol a device</a>, which will enforce the policies.
        </>
      )),
    config.policies.length === 0 && !tenants?.items.length && (
      <>
        <a href={link("policies")}>Write a policy</a>, which says what is inspected and what is
        denied.
      </>
    ),
    config.policies.length === 0 && tenants?.items.length === 0 && (
      <>
        <a href={link("tenants")}>Add a tenant</a>, if others are to write their own.
      </>
    ),
  ].filter(Boolean);
  return steps.length === 0 ? null : (
    <Card title="First steps">
      <ol class="steps">
        {steps.map((step, number) => (
          <li key={number}>{step}</li>
        ))}
      </ol>
    </Card>
  );
}
