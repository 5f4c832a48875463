import { useEffect, useRef, useState } from "preact/hooks";
import { useStore } from "../store";
import { call, changes, getAll, Problem, withQuery } from "./client";
import type { Page } from "./types";

export const LIVE = 3000;
const RETRY = 3000;
/** A slow search is repeated more rarely, so that an open page cannot keep the database busy. */
const REST_FOR_EACH_MILLISECOND = 4;

export interface Loaded<T> {
  data?: T;
  error?: Problem;
}

const mayPass = ({ status }: Problem) => status === 0 || status === 429 || status >= 500;

/** Reads again for a new `key`, after a change, and `every` milliseconds while the tab shows. */
export function useLoad<T>(
  key: string | null,
  read: (signal: AbortSignal) => Promise<T>,
  every = 0,
): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  const version = useStore(changes);
  const latest = useRef({ read, every });
  latest.current = { read, every };

  useEffect(() => {
    if (key === null) return;
    const stop = new AbortController();
    let due = 0;
    let ended = 0;
    let isRetry = false;
    const load = async () => {
      const start = performance.now();
      due = Infinity;
      let error: Problem | undefined;
      try {
        const data = await latest.current.read(stop.signal);
        if (!stop.signal.aborted) setState({ key, data });
      } catch (thrown) {
        error = Problem.of(thrown);
        if (stop.signal.aborted) return;
        setState((old) => ({ key, error, data: old.key === key ? old.data : undefined }));
      }
      ended = performance.now();
      due = ended + (ended - start) * REST_FOR_EACH_MILLISECOND;
      isRetry = error !== undefined && mayPass(error);
    };
    const timer = setInterval(() => {
      const pause = isRetry ? RETRY : latest.current.every;
      if (pause && !document.hidden && performance.now() >= Math.max(due, ended + pause)) load();
    }, 250);
    load();
    return () => {
      stop.abort();
      clearInterval(timer);
    };
  }, [key, version]);

  return state.key === key ? state : {};
}

export function useGet<T>(route: string | null, every?: number): Loaded<T> {
  return useLoad(route, (signal) => call<T>("GET", route ?? "", { signal }), every);
}

export function useAll<T>(route: string | null, every?: number): Loaded<T[]> {
  return useLoad(route, (signal) => getAll<T>(route ?? "", signal), every);
}

export interface Pages<T> extends Loaded<T[]> {
  /** Absent at the end of the list. */
  more?: () => Promise<void>;
  isFrozen: boolean;
  thaw: () => void;
}

/** The first page stays live until a second is asked for, which would no longer join it. */
export function usePages<T>(route: string | null, every?: number): Pages<T> {
  const [longer, setLonger] = useState<Page<T> & { key: string }>();
  const key = `${useStore(changes)} ${route}`;
  const frozen = longer?.key === key ? longer : undefined;
  const first = useGet<Page<T>>(route, frozen ? 0 : every);
  const page = frozen ?? first.data;
  const more = async () => {
    const next = await call<Page<T>>("GET", withQuery(route ?? "", { after: page?.next ?? "" }));
    setLonger({ key, items: [...(page?.items ?? []), ...next.items], next: next.next });
  };
  return {
    data: page?.items,
    error: first.error,
    more: page?.next ? more : undefined,
    isFrozen: frozen !== undefined,
    thaw: () => setLonger(undefined),
  };
}

/** Something that the user starts. While it runs, starting it again does nothing. */
export function useTask<T>() {
  const [state, setState] = useState<Loaded<T> & { busy?: boolean }>({});
  const run = async (work: () => Promise<T>) => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      setState({ data: await work() });
    } catch (thrown) {
      setState({ error: Problem.of(thrown) });
    }
  };
  return { ...state, run };
}

/** The value once it has stayed the same for a moment. */
export function useSettled<T>(value: T, milliseconds = 400): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
