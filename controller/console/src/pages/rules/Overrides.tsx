import { unchangedSince, write } from "../../api/client";
import { useAll } from "../../api/hooks";
import { overrideRoute } from "../../api/overrides";
import { listOf, type Override } from "../../api/types";
import { visible } from "../../format";
import { link } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/buttons";
import { Card } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { Empty } from "../../ui/states";
import { actions, ListTable } from "../../ui/Table";
import { toast } from "../../ui/toast";

const ENDS: Record<string, string> = { by_src: "from", by_dst: "to" };

function effectsOf({ disabled, action, suppress, threshold }: Override): string[] {
  return [
    disabled && "disabled",
    action && `action: ${action}`,
    ...listOf(suppress).map(({ track = "", ip }) =>
      ip ? `suppressed ${ENDS[track] ?? "for"} ${listOf(ip).join(", ")}` : "suppressed everywhere",
    ),
    threshold &&
      `${threshold.type} ${threshold.count} in ${threshold.seconds} s, ${threshold.track}`,
  ].flatMap((effect) => (effect ? visible(effect) : []));
}

export function Overrides() {
  const { space, mayWrite } = useSession();
  const remove = async (override: Override) => {
    const route = overrideRoute(space, override.sid, override.gid);
    await write("DELETE", route);
    const undo = () => write("PUT", route, { body: override, headers: unchangedSince(null) });
    toast({ text: `Rule ${override.sid} is as it was written.`, undo });
  };
  return (
    <Card title="Overrides">
      <ListTable
        of={useAll<Override>(`${space}/overrides`)}
        label="Overrides"
        id={(row) => `${row.gid} ${row.sid}`}
        empty={
          <Empty title="Every rule is as it was written">
            Suppress one from <a href={link("alerts")}>its alert</a>, or disable one in{" "}
            <a href={link("rules")}>its set</a>.
          </Empty>
        }
        columns={[
          {
            head: "Sid",
            cell: (row) => <a href={link("alerts", { sid: row.sid, range: "30d" })}>{row.sid}</a>,
          },
          {
            head: "Effect",
            kind: "wide",
            cell: (row) => (
              <span class="row tight">
                {effectsOf(row).map((effect) => (
                  <Badge key={effect}>{effect}</Badge>
                ))}
                {visible(row.description)}
              </span>
            ),
          },
          mayWrite &&
            actions((row: Override) => (
              <Button
                kind="quiet"
                label={`Remove the override of ${row.sid}`}
                onClick={() => remove(row)}
              >
                Remove
              </Button>
            )),
        ]}
      />
    </Card>
  );
}
