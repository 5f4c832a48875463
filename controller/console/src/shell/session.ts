import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Me } from "../api/types";

export interface Session {
  me: Me;
  /** Whose objects are shown. Absent for the operator's. */
  tenant?: string;
  /** The path of that space in the API. */
  space: string;
  mayWrite: boolean;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("nobody is signed in");
  return session;
}
