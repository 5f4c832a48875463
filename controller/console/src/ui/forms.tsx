import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

/** What was entered in a form. */
export class Entries {
  constructor(private readonly data: FormData) {}

  text(name: string): string {
    return String(this.data.get(name) ?? "").trim();
  }

  number(name: string): number | undefined {
    return this.text(name) ? Number(this.text(name)) : undefined;
  }

  texts(name: string): string[] {
    return this.data.getAll(name).map(String);
  }

  isOn(name: string): boolean {
    return this.data.has(name);
  }

  file(name: string): File | undefined {
    const file = this.data.get(name);
    return file instanceof File && file.name ? file : undefined;
  }
}

export const onSubmit =
  (act: (form: Entries) => unknown) => (event: Event & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    act(new Entries(new FormData(event.currentTarget)));
  };

interface Labelled {
  label: string;
  name: string;
  hint?: string;
  /** At first, and whenever it changes. In between, the field is the user's. */
  value?: string;
}

function Labelling(props: {
  id: string;
  label: string;
  hint?: string;
  children: ComponentChildren;
}) {
  return (
    <div class="field">
      <label for={props.id}>{props.label}</label>
      {props.children}
      {props.hint && (
        <span id={`${props.id}-hint`} class="muted small">
          {props.hint}
        </span>
      )}
    </div>
  );
}

interface FieldProps extends Labelled {
  type?: "password" | "number" | "search" | "file";
  placeholder?: string;
  required?: boolean;
}

export function Field({ label, hint, value, type, ...rest }: FieldProps) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = value ?? "";
  }, [value]);
  const id = useId();
  return (
    <Labelling id={id} label={label} hint={hint}>
      <input
        id={id}
        type={(type ?? "text") as "text"}
        step={type === "number" ? "any" : undefined}
        ref={input}
        autocomplete="off"
        spellcheck={false}
        aria-describedby={hint && `${id}-hint`}
        {...rest}
      />
    </Labelling>
  );
}

interface ChoiceProps extends Labelled {
  /** Values with their titles. */
  of: (readonly [string, string])[];
  onChange?: (value: string) => void;
}

export function Choice({ label, hint, name, value, of, onChange }: ChoiceProps) {
  const id = useId();
  return (
    <Labelling id={id} label={label} hint={hint}>
      <select
        id={id}
        name={name}
        aria-describedby={hint && `${id}-hint`}
        onChange={(event) => onChange?.(event.currentTarget.value)}
      >
        {of.map(([each, title]) => (
          <option key={each} value={each} selected={each === value}>
            {title}
          </option>
        ))}
      </select>
    </Labelling>
  );
}

export const plainly = (...values: string[]) => values.map((value) => [value, value] as const);

export function Check(props: { name: string; value?: string; children: ComponentChildren }) {
  return (
    <label class="check">
      <input type="checkbox" name={props.name} value={props.value ?? "on"} />
      {props.children}
    </label>
  );
}

export function Submit(props: { busy?: boolean; isDanger?: boolean; children: ComponentChildren }) {
  return (
    <button
      type="submit"
      class={`button ${props.isDanger ? "danger" : "primary"}`}
      aria-busy={props.busy}
    >
      {props.children}
    </button>
  );
}
