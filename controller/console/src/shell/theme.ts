import { keptStore } from "../store";

export const THEMES = ["system", "light", "dark"];
export const theme = keptStore("localStorage", "pass.theme", "system");

export function applyTheme(): void {
  const apply = () => {
    document.documentElement.dataset.theme = theme.value;
  };
  apply();
  theme.follow(apply);
}
