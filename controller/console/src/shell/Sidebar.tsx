import { token } from "../api/client";
import { useAll } from "../api/hooks";
import type { Tenant } from "../api/types";
import { drafts } from "../editor/drafts";
import { useStore } from "../store";
import { Tool } from "../ui/buttons";
import { Icon } from "../ui/Icon";
import type { PageEntry } from "./pages";
import { go, link, useRoute } from "./router";
import { useSession } from "./session";
import { THEMES, theme } from "./theme";

function signOut(): void {
  if (Object.keys(drafts.value).length && !confirm("Sign out, and discard your drafts?")) return;
  drafts.set({});
  token.set("");
  go("#/");
}

export function Sidebar({ pages, onKeys }: { pages: PageEntry[]; onKeys: () => void }) {
  const { me } = useSession();
  const current = useRoute().page;
  const shade = useStore(theme);
  const nextShade = THEMES[(THEMES.indexOf(shade) + 1) % THEMES.length] ?? "system";
  const links = (isOperators: boolean) =>
    pages
      .filter((page) => Boolean(page.isOperators) === isOperators)
      .map(({ name, title }) => (
        <a key={name} href={link(name)} aria-current={name === current ? "page" : undefined}>
          <Icon name={name} />
          {title}
        </a>
      ));
  return (
    <header class="sidebar">
      <div class="brand">
        <img src="icon.svg" alt="" width="26" height="26" />
        PASS
      </div>
      {me.tenant ? <div class="space">{me.tenant}</div> : <SpaceChoice />}
      <nav aria-label="Pages">
        {links(false)}
        {!me.tenant && <span class="group">Operator</span>}
        {links(true)}
      </nav>
      <div class="account">
        <div class="who">
          <strong class="clip" title={me.name}>
            {me.name}
          </strong>
          <span class="muted">{me.role}</span>
        </div>
        <Tool icon="theme" label={`Theme: ${shade}`} onClick={() => theme.set(nextShade)} />
        <Tool icon="keys" label="Keyboard shortcuts" onClick={onKeys} />
        <Tool icon="leave" label="Sign out" onClick={signOut} />
      </div>
    </header>
  );
}

function SpaceChoice() {
  const { tenant = "" } = useSession();
  const { page } = useRoute();
  const names = useAll<Tenant>("/tenants").data?.map((each) => each.name) ?? [];
  return (
    <select
      class="space"
      aria-label="Tenant"
      value={tenant}
      onChange={(event) => go(link(page, { tenant: event.currentTarget.value }))}
    >
      <option value="">Operator</option>
      {[...new Set([...names, tenant])].filter(Boolean).map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
