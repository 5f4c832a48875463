import { useEffect, useState } from "preact/hooks";

/** A value outside the tree, which components can follow. */
export class Store<T> {
  private readonly followers = new Set<() => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    this.current = value;
    for (const tell of [...this.followers]) tell();
  }

  follow(tell: () => void): () => void {
    this.followers.add(tell);
    return () => this.followers.delete(tell);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useEffect(() => {
    const look = () => setSeen(store.value);
    look();
    return store.follow(look);
  }, [store]);
  return store.value;
}

/** One that outlives a reload, where the browser has room and allows it. */
export function keptStore<T>(area: "localStorage" | "sessionStorage", key: string, usual: T) {
  const store = new Store(usual);
  try {
    store.set(JSON.parse(window[area].getItem(key) ?? "null") ?? usual);
  } catch {}
  store.follow(() => {
    try {
      window[area].setItem(key, JSON.stringify(store.value));
    } catch {}
  });
  return store;
}
