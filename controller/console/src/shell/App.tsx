import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { spaceOf, token } from "../api/client";
import { useGet } from "../api/hooks";
import type { Me } from "../api/types";
import { useStore } from "../store";
import { Empty, Failure } from "../ui/states";
import { Toasts } from "../ui/Toasts";
import { useKeys } from "./keys";
import { Login } from "./Login";
import { type PageEntry, pagesFor } from "./pages";
import { go, link, useRoute } from "./router";
import { Shortcuts } from "./Shortcuts";
import { Sidebar } from "./Sidebar";
import { SessionContext } from "./session";

export function App() {
  const secret = useStore(token);
  return secret ? <SignedIn key={secret} /> : <Login />;
}

function SignedIn() {
  const { data, error } = useGet<Me>("/me");
  return data ? <Frame me={data} /> : <Failure error={error} />;
}

function Frame({ me }: { me: Me }) {
  const route = useRoute();
  const main = useRef<HTMLElement>(null);
  const [showsKeys, setShowsKeys] = useState(false);
  const pages = pagesFor(me);
  const page = pages.find((each) => each.name === route.page);
  const tenant = me.tenant ?? (route.query.tenant || undefined);
  const session = { me, tenant, space: spaceOf(tenant), mayWrite: me.role !== "viewer" };

  useKeys({
    ...Object.fromEntries(pages.map((each) => [`g ${each.key}`, () => go(link(each.name))])),
    "/": () => main.current?.querySelector<HTMLElement>("input[type=search]")?.focus(),
    "?": () => setShowsKeys(true),
  });
  useEffect(() => {
    document.title = [page?.title, tenant, "PASS"].filter(Boolean).join(" · ");
  }, [page, tenant]);
  useEffect(() => {
    if (page) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  return (
    <SessionContext.Provider value={session}>
      <div class="frame">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <Sidebar pages={pages} onKeys={() => setShowsKeys(true)} />
        <main ref={main} tabIndex={-1}>
          <Page key={`${route.page} ${tenant}`} page={page} />
        </main>
      </div>
      {showsKeys && <Shortcuts pages={pages} onClose={() => setShowsKeys(false)} />}
      <Toasts />
    </SessionContext.Provider>
  );
}

function Page({ page }: { page?: PageEntry }) {
  const [fault] = useErrorBoundary(console.error);
  if (page && !fault) return <page.view />;
  return (
    <Empty title={fault ? "This page could not be shown" : "There is no such page"}>
      {fault && <p>{String(fault)}</p>}
      <a href={link("overview")}>Go to the overview</a>
    </Empty>
  );
}
