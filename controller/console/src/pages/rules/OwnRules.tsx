import { send, unlessAbsent } from "../../api/client";
import { useLoad } from "../../api/hooks";
import { type Original, useDraft } from "../../editor/drafts";
import { spanOfLine } from "../../editor/lines";
import { type Language, Workbench } from "../../editor/Workbench";
import { useSession } from "../../shell/session";
import { Await } from "../../ui/states";
import { WhatIf } from "../WhatIf";

const EXAMPLE =
  'alert http any any -> $HOME_NET any (msg:"Git folder"; http.uri; content:"/.git/"; sid:1000001;)';

const RULES: Language = {
  label: "Own rules",
  request: (text) => (text.trim() ? { method: "PUT", body: text } : { method: "DELETE" }),
  place: (text, { detail }) => {
    const line = /^[^:]*:(\d+):\d+: /.exec(detail)?.[1];
    return line ? spanOfLine(text, Number(line)) : [0, 0];
  },
  stored: (text) => text,
};

async function read(route: string, signal: AbortSignal): Promise<Original> {
  const reply = await unlessAbsent(send("GET", route, { signal }));
  if (!reply) return { text: "", etag: null };
  const bytes = await reply.arrayBuffer();
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return { text: text.replace(/\r\n?/g, "\n"), etag: reply.headers.get("ETag") };
  } catch {
    throw new Error(
      "These rules are not UTF-8, and saving them here would change what they match. Use passctl.",
    );
  }
}

export function OwnRules() {
  const route = `${useSession().space}/rules`;
  const live = useLoad(route, (signal) => read(route, signal), 10_000);
  return <Await of={live}>{(data) => <Editor route={route} live={data} />}</Await>;
}

function Editor({ route, live }: { route: string; live: Original }) {
  const draft = useDraft(route, live);
  return (
    <>
      <Workbench
        route={route}
        language={RULES}
        draft={draft}
        help={
          <>
            <p>
              Your own rules run beside the shared set of each ids step. Write one a line, as in:
            </p>
            <pre class="code">{EXAMPLE}</pre>
          </>
        }
      />
      {draft.isChanged && <WhatIf part="rules" text={draft.text} body={() => draft.text} />}
    </>
  );
}
