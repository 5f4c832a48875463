import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTask } from "../api/hooks";
import { Button, Tool } from "./buttons";
import { type Entries, onSubmit, Submit } from "./forms";
import { Failure } from "./states";

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const shown = dialog.current;
    shown?.showModal();
    shown?.querySelector<HTMLElement>("input, select")?.focus();
    // Closing it gives the focus back.
    return () => shown?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <div class="stack">
        <div class="card-head">
          <h2 id={id}>{title}</h2>
          <Tool icon="close" label="Close" onClick={onClose} />
        </div>
        {children}
      </div>
    </dialog>
  );
}

interface AskProps {
  /** On the button that opens it. */
  label: string;
  title?: string;
  submit: string;
  kind?: "primary" | "danger" | "quiet";
  isDanger?: boolean;
  /** What it returns is shown in place of the form. Without that, the dialog closes. */
  act: (form: Entries) => Promise<ComponentChildren> | Promise<void>;
  children: ComponentChildren;
}

/** A button that opens a form, which stays open with the reason if it is refused. */
export function Ask(props: AskProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button kind={props.kind} onClick={() => setOpen(true)}>
        {props.label}
      </Button>
      {isOpen && <Form {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

/** Asks before `name` is deleted or revoked. */
export function Confirm({
  verb,
  name,
  ...props
}: Pick<AskProps, "kind" | "act" | "children"> & { verb: string; name: string }) {
  return <Ask {...props} label={verb} title={`${verb} ${name}`} submit={verb} isDanger />;
}

function Form({ act, onClose, ...props }: AskProps & { onClose: () => void }) {
  const task = useTask<ComponentChildren>();
  const submit = (form: Entries) =>
    task.run(async () => {
      const outcome = (await act(form)) ?? null;
      if (!outcome) onClose();
      return outcome;
    });
  return (
    <Dialog title={props.title ?? props.label} onClose={onClose}>
      {task.data || (
        <form class="stack" onSubmit={onSubmit(submit)}>
          {props.children}
          <Failure error={task.error} />
          <div class="row end">
            <Button onClick={onClose}>Cancel</Button>
            <Submit busy={task.busy} isDanger={props.isDanger}>
              {props.submit}
            </Submit>
          </div>
        </form>
      )}
    </Dialog>
  );
}

export function Secret({ text, children }: { text: string; children: ComponentChildren }) {
  const [isCopied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
  };
  return (
    <>
      <p>{children} It is shown only this once.</p>
      <pre class="code secret">{text}</pre>
      {isSecureContext && (
        <div class="row end">
          <Button onClick={copy}>{isCopied ? "Copied" : "Copy"}</Button>
        </div>
      )}
    </>
  );
}
