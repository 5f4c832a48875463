import { path, withQuery } from "../../api/client";
import { useAll, usePages } from "../../api/hooks";
import { changeOverride, overrideRoute } from "../../api/overrides";
import type { Override, RuleResult } from "../../api/types";
import { visible } from "../../format";
import { go, here, useRoute } from "../../shell/router";
import { useSession } from "../../shell/session";
import { Button } from "../../ui/buttons";
import { Choice, Field, onSubmit, plainly, Submit } from "../../ui/forms";
import { Card } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { Empty } from "../../ui/states";
import { actions, ListTable } from "../../ui/Table";

export function RuleList({ set }: { set: string }) {
  const { space, mayWrite } = useSession();
  const { category, text = "", status } = useRoute().query;
  const search = /^\d{1,10}$/.test(text) ? { sid: text } : { text };
  const rules = usePages<RuleResult>(
    withQuery(path`/rule-sets/${set}/rules`, { category, status, ...search }),
  );
  const overrides = useAll<Override>(`${space}/overrides`).data ?? [];
  const disabled = new Set(
    overrides.filter((each) => each.disabled && (each.gid ?? 1) === 1).map((each) => each.sid),
  );
  const toggle = (sid: number) => {
    const [verb, wanted] = disabled.has(sid) ? ["Enable", undefined] : ["Disable", true];
    const change = () =>
      changeOverride(overrideRoute(space, sid), (old) => ({ ...old, disabled: wanted }));
    return (
      <Button kind="quiet" label={`${verb} ${sid}`} onClick={change}>
        {verb}
      </Button>
    );
  };
  return (
    <Card title={category ? `Rules in ${visible(category)}` : `Rules of ${visible(set)}`}>
      <form
        class="filters"
        onSubmit={onSubmit((form) =>
          go(here({ text: form.text("text"), status: form.text("status") })),
        )}
      >
        <Field label="Message or sid" name="text" type="search" value={text} />
        <Choice
          label="Status"
          name="status"
          value={status}
          of={[["", "any"], ...plainly("loaded", "rejected", "notice")]}
        />
        <Submit>Search</Submit>
      </form>
      <ListTable
        of={rules}
        label="Rules"
        id={(row) => `${row.file}:${row.line} ${row.detail}`}
        empty={<Empty title="No rule matches">Try other words, or all categories.</Empty>}
        columns={[
          { head: "Sid", kind: "number", cell: (row) => row.sid },
          {
            head: "Message",
            kind: "wide",
            cell: (row) => (
              <>
                {visible(row.msg)} {row.status === "rejected" && <Badge tone="bad">rejected</Badge>}
                {disabled.has(row.sid ?? -1) && <Badge tone="warn">disabled</Badge>}
                {row.detail && (
                  <div class="muted small">{visible(`${row.file}:${row.line}: ${row.detail}`)}</div>
                )}
              </>
            ),
          },
          mayWrite &&
            actions(
              (row: RuleResult) =>
                row.status === "loaded" && row.sid !== undefined && toggle(row.sid),
            ),
        ]}
      />
    </Card>
  );
}
