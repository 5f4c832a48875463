import type { ComponentChildren } from "preact";
import { Problem } from "../api/client";
import { useTask } from "../api/hooks";
import { Icon, type IconName } from "./Icon";
import { toast } from "./toast";

interface Props {
  children: ComponentChildren;
  /** If it fails, a toast says why. */
  onClick: () => unknown;
  kind?: "primary" | "danger" | "quiet";
  label?: string;
  disabled?: boolean;
}

export function Button({ children, onClick, kind, label, disabled }: Props) {
  const task = useTask();
  const act = async () => {
    try {
      await onClick();
    } catch (thrown) {
      toast({ text: Problem.of(thrown).message, isError: true });
    }
  };
  return (
    <button
      type="button"
      class={`button ${kind ?? ""}`}
      aria-label={label}
      aria-busy={task.busy}
      disabled={disabled}
      onClick={() => task.run(act)}
    >
      {children}
    </button>
  );
}

export function Tool(props: { icon: IconName; label: string; onClick: () => void }) {
  return (
    <button
      type="button"
      class="tool"
      title={props.label}
      aria-label={props.label}
      onClick={props.onClick}
    >
      <Icon name={props.icon} />
    </button>
  );
}

export function More({ more }: { more?: () => Promise<void> }) {
  return more ? (
    <div class="more">
      <Button onClick={more}>Show more</Button>
    </div>
  ) : null;
}
