import { useEffect } from "preact/hooks";
import { visible } from "../format";
import { useStore } from "../store";
import { Button, Tool } from "./buttons";
import { latestToast, toast } from "./toast";

export function Toasts() {
  const shown = useStore(latestToast);
  const close = () => latestToast.set(null);
  useEffect(() => () => latestToast.set(null), []);
  const undo = async () => {
    await shown?.undo?.();
    toast({ text: "Undone." });
  };
  return (
    <div class="toasts" role="status" aria-label="Outcome">
      {shown && (
        <div class={`toast ${shown.isError ? "bad" : ""}`}>
          <span>{visible(shown.text)}</span>
          {shown.undo && <Button onClick={undo}>Undo</Button>}
          <Tool icon="close" label="Dismiss" onClick={close} />
        </div>
      )}
    </div>
  );
}
