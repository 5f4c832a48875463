const PATHS = {
  overview: "M3 12h4l3-7 4 14 3-7h4",
  alerts: "M12 4 3 19.5h18zM12 10v4.5M12 17v.1",
  policies: "M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6zM9 12l2 2 4-4",
  rules: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  trace: "M4 18h5c4 0 2-11 6-11h5M17 4l3 3-3 3",
  access: "M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 13l9-9M16 8l3 3",
  devices: "M4 5h16v6H4zM4 13h16v6H4zM7.5 8h.1M7.5 16h.1",
  tenants: "M5 20V5h9v15M14 10h5v10M3 20h18M8.5 9h2M8.5 13h2",
  planner: "M4 4v16h16M8 15l4-4 3 2 5-6",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 4v16M12 9h7M12 15h7",
  keys: "M3 7h18v11H3zM7 11h.1M12 11h.1M17 11h.1M8 14.5h8",
  leave: "M10 5H5v14h5M10 12h10M17 9l3 3-3 3",
  close: "M6 6l12 12M18 6 6 18",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
