import { useStore } from "../store";
import { Dialog } from "../ui/Dialog";
import { Facts } from "../ui/layout";
import { shortcutsAreOn } from "./keys";
import type { PageEntry } from "./pages";

const OTHERS = {
  Search: "/",
  "Next and previous alert": "j k",
  "Close the alert": "Esc",
  "Read a chart": "← →",
  "This list": "?",
};

export function Shortcuts({ pages, onClose }: { pages: PageEntry[]; onClose: () => void }) {
  const isOn = useStore(shortcutsAreOn);
  const all = {
    ...Object.fromEntries(pages.map((page) => [page.title, `g ${page.key}`])),
    ...OTHERS,
  };
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <Facts
        of={Object.entries(all).map(([what, keys]) => [
          what,
          keys.split(" ").map((key) => <kbd key={key}>{key}</kbd>),
        ])}
      />
      <label class="check">
        <input type="checkbox" checked={isOn} onChange={() => shortcutsAreOn.set(!isOn)} />
        Use these shortcuts
      </label>
      <p class="muted">
        <a href="../docs">The API</a> · <a href="licences.txt">Licences</a>
      </p>
    </Dialog>
  );
}
