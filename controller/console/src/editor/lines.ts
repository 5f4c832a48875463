/** Lines count from 1. One past the end, where a parser gives up, stands for the last with text. */
export function spanOfLine(text: string, line: number): [number, number] {
  const upTo = text.split("\n").slice(0, line).join("\n").trimEnd();
  return [upTo.lastIndexOf("\n") + 1, upTo.length];
}

export const lineOf = (text: string, offset: number) => text.slice(0, offset).split("\n").length;
