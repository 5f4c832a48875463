import { path, send, unchangedSince, unlessAbsent, write } from "./client";
import { listOf, type Override, type Suppression } from "./types";

type Settings = Omit<Override, "sid" | "gid">;

export const overrideRoute = (space: string, sid: number, gid = 1) =>
  space + path`/overrides/${sid}?gid=${gid}`;

/** Changes a part of a rule's override, and removes the override if nothing is left of it. */
export async function changeOverride(route: string, change: (old: Settings) => Settings) {
  const reply = await unlessAbsent(send("GET", route));
  const { sid: _sid, gid: _gid, ...old }: Partial<Override> = (await reply?.json()) ?? {};
  const headers = unchangedSince(reply?.headers.get("ETag") ?? null);
  const body = change(old);
  if (JSON.stringify(body) === JSON.stringify(old)) return false;
  const isEmpty = Object.values(body).every((value) => value === undefined);
  await write(isEmpty ? "DELETE" : "PUT", route, { headers, body: isEmpty ? undefined : body });
  return true;
}

/** Returns the way back, unless it was so already. */
export async function suppress(route: string, wanted: Suppression) {
  const isWanted = ({ track, ip }: Suppression) =>
    track === wanted.track && String(ip) === String(wanted.ip);
  const add = (old: Settings) =>
    listOf(old.suppress).some(isWanted)
      ? old
      : { ...old, suppress: [...listOf(old.suppress), wanted] };
  const remove = (old: Settings) => {
    const left = listOf(old.suppress).filter((each) => !isWanted(each));
    return { ...old, suppress: left.length > 0 ? left : undefined };
  };
  return (await changeOverride(route, add)) ? () => changeOverride(route, remove) : undefined;
}
