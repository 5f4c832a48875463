import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

/** An error or a warning about a stretch of the text. */
export type Finding = Pick<Diagnostic, "from" | "to" | "message" | "severity">;

interface Props {
  label: string;
  text: string;
  isYaml?: boolean;
  isReadOnly: boolean;
  findings: Finding[];
  /** A new one moves the cursor there. */
  jump?: { to: number };
  onEdit: (text: string) => void;
}

const LOOK = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { caretColor: "var(--text)", padding: "8px 0" },
  ".cm-gutters": { background: "var(--sunken)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 10px" },
  ".cm-activeLine": { background: "transparent" },
  "&.cm-focused .cm-activeLine": { background: "var(--hover)" },
  ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--line)" },
  // The library's own underlines are data: images, which the Content-Security-Policy refuses.
  ".cm-lintRange.cm-lintRange": { backgroundImage: "none", textUnderlineOffset: "3px" },
  ".cm-lintRange-error": { textDecoration: "underline wavy var(--bad)" },
  ".cm-lintRange-warning": { textDecoration: "underline wavy var(--warn)" },
});

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
]);

export function CodeEditor(props: Props) {
  const { text, findings, jump } = props;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const { label, text: doc, isYaml, isReadOnly } = latest.current;
    // Within a shadow root it styles itself without the <style> element that the policy refuses.
    const root = host.current?.attachShadow({ mode: "open" });
    view.current = new EditorView({
      parent: root,
      root,
      doc,
      extensions: [
        lineNumbers(),
        history(),
        highlightActiveLine(),
        highlightSpecialChars(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        isYaml ? [yaml(), syntaxHighlighting(COLOURS)] : [],
        LOOK,
        EditorView.lineWrapping,
        EditorState.readOnly.of(isReadOnly),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          const edited = docChanged ? state.doc.toString() : undefined;
          if (edited !== undefined && edited !== latest.current.text) latest.current.onEdit(edited);
        }),
      ],
    });
    return () => view.current?.destroy();
  }, []);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (doc && doc.toString() !== text) {
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
    }
  }, [text]);

  useEffect(() => {
    const state = view.current?.state;
    const placed = findings.filter(({ from, to }) => from < to && to <= (state?.doc.length ?? 0));
    if (state) view.current?.dispatch(setDiagnostics(state, placed));
  }, [findings]);

  useEffect(() => {
    if (!jump || !view.current) return;
    const anchor = Math.min(jump.to, view.current.state.doc.length);
    view.current.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
    view.current.focus();
  }, [jump]);

  return <div ref={host} class="editor" />;
}
