import { scaleLinear, scaleLog, scaleTime } from "d3-scale";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { moment, sum, visible } from "../format";

export interface Series {
  name: string;
  /** A class of style/charts.css. */
  colour: string;
  values: number[];
}

export const colour = (index: number) => `colour-${index % 8}`;

interface Props {
  label: string;
  /** Bars are stacked. Bars and areas run over time, and lines over a logarithmic axis. */
  kind: "bars" | "area" | "lines";
  xs: number[];
  series: Series[];
  format: (value: number) => string;
  formatX?: (x: number) => string;
  height?: number;
  isLogarithmic?: boolean;
  hasNoLegend?: boolean;
  onPick?: (index: number) => void;
}

const MARGIN = { top: 10, right: 12, bottom: 22 };
const CHARACTER_WIDTH = 6.6;

function useWidth() {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return { box, width };
}

function verticalAxis({ kind, xs, series, isLogarithmic }: Props, height: number) {
  const range = [height - MARGIN.bottom, MARGIN.top];
  const values =
    kind === "bars"
      ? xs.map((_, i) => sum(series.map((each) => each.values[i] ?? 0)))
      : series.flatMap((each) => each.values);
  const top = Math.max(...values, 0) || 1;
  if (isLogarithmic) {
    const low = Math.floor(Math.log10(Math.min(...values.filter((value) => value > 0), top)));
    const high = Math.max(low + 1, Math.ceil(Math.log10(top)));
    const ticks = Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i));
    return { y: scaleLog([10 ** low, 10 ** high], range).clamp(true), ticks };
  }
  const count = height < 150 ? 2 : 4;
  const y = scaleLinear([0, top], range).nice(count);
  return { y, ticks: y.ticks(count).filter((tick) => kind !== "bars" || Number.isInteger(tick)) };
}

function horizontalAxis({ kind, xs }: Props, range: [number, number]) {
  const [first = 1, second = first] = xs;
  const last = xs.at(-1) ?? first;
  if (kind === "lines") {
    const x = scaleLog([first, last], range);
    const fits = (at: number, i: number) => x(xs[i + 1] ?? 2 * at) - x(at) > 3 * CHARACTER_WIDTH;
    return { x, slot: 0, ticks: xs.filter(fits).map((at) => ({ at, text: String(at) })) };
  }
  const x = scaleTime([first, last + (kind === "bars" ? second - first : 0)], range);
  const ticks = x.ticks(Math.max(2, (range[1] - range[0]) / 110)).map((date) => {
    const [day = "", time = ""] = moment(+date).split(" ");
    const text = time === "00:00:00" ? day.slice(5) : time.replace(/:00$/, "");
    return { at: +date, text };
  });
  return { x, slot: kind === "bars" ? x(second) - x(first) : 0, ticks };
}

/** A pointer or the arrow keys choose a point, whose values are shown and spoken. */
export function Chart(props: Props) {
  const { label, kind, xs, series, format, formatX = moment, height = 190, onPick } = props;
  const { box, width } = useWidth();
  const [cursor, setCursor] = useState<number>();
  const { y, ticks: levels } = verticalAxis(props, height);
  const left = 10 + CHARACTER_WIDTH * Math.max(...levels.map((level) => format(level).length));
  const { x, slot, ticks } = horizontalAxis(props, [left, Math.max(left, width - MARGIN.right)]);
  const centres = xs.map((at) => x(at) + slot / 2);
  const floor = height - MARGIN.bottom;
  const at = Math.min(cursor ?? Infinity, xs.length - 1);
  const read = series
    .map((each) => ({ ...each, value: each.values[at] ?? 0 }))
    .filter(({ value }) => value > 0 || series.length <= 2 || kind === "lines");
  const spoken = read.map(({ name, value }) => `${name} ${format(value)}`).join(", ") || "nothing";

  const nearest = (event: MouseEvent) => {
    const pointer = event.clientX - (box.current?.getBoundingClientRect().left ?? 0);
    const distances = centres.map((centre) => Math.abs(centre - pointer));
    return distances.indexOf(Math.min(...distances));
  };
  const press = (event: KeyboardEvent) => {
    const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: xs.length };
    if (event.key === "Enter") onPick?.(at);
    if (event.key in moves) {
      event.preventDefault();
      setCursor(Math.max(0, moves[event.key as keyof typeof moves]));
    }
  };

  const bars = ({ values }: Series, layer: number) =>
    values
      .map((value, i) => {
        const below = sum(series.slice(0, layer).map((each) => each.values[i] ?? 0));
        const tall = Math.max(1, y(below) - y(below + value));
        const wide = Math.max(1, slot * 0.78);
        const start = (centres[i] ?? 0) - wide / 2;
        return value > 0 ? `M${start},${y(below)}v${-tall}h${wide}v${tall}z` : "";
      })
      .join("");
  const line = ({ values }: Series) =>
    `M${values.map((v, i) => `${centres[i]},${y(v)}`).join("L")}`;
  const across = centres[at] ?? 0;

  return (
    <div class="chart">
      <div
        ref={box}
        class={onPick ? "plot pickable" : "plot"}
        role="slider"
        tabIndex={0}
        aria-label={label}
        aria-valuemin={0}
        aria-valuemax={xs.length - 1}
        aria-valuenow={at}
        aria-valuetext={`${formatX(xs[at] ?? 0)}: ${spoken}`}
        onPointerMove={(event) => setCursor(nearest(event))}
        onPointerLeave={() => setCursor(undefined)}
        onFocus={() => setCursor(at)}
        onBlur={() => setCursor(undefined)}
        onClick={(event) => onPick?.(nearest(event))}
        onKeyDown={press}
      >
        <svg height={height} aria-hidden="true">
          {levels.map((level) => (
            <g key={level} class="level" transform={`translate(0,${y(level)})`}>
              <line x1={left} x2={Math.max(left, width - MARGIN.right)} />
              <text x={left - 8}>{level === 0 ? "0" : format(level)}</text>
            </g>
          ))}
          {ticks.map((tick) => (
            <text key={tick.at} class="tick" x={x(tick.at)} y={height - 5}>
              {tick.text}
            </text>
          ))}
          {series.map((each, layer) => (
            <g key={each.name} class={each.colour}>
              {kind === "area" && <path class="area" d={`${line(each)}V${floor}H${left}z`} />}
              <path
                class={kind === "bars" ? "bars" : "line"}
                d={kind === "bars" ? bars(each, layer) : line(each)}
              />
              {kind === "lines" &&
                each.values.map((value, i) => (
                  <circle key={xs[i]} cx={centres[i]} cy={y(value)} r={2.5} />
                ))}
            </g>
          ))}
          {cursor !== undefined && (
            <line class="cursor" x1={across} x2={across} y1={MARGIN.top} y2={floor} />
          )}
        </svg>
        {cursor !== undefined && (
          <div
            class={`reading ${across > width / 2 ? "before" : ""}`}
            style={{ left: `${across}px` }}
          >
            <span class="muted">{formatX(xs[at] ?? 0)}</span>
            {read.map((each) => (
              <span key={each.name} class={`key ${each.colour}`}>
                {visible(each.name)} <b>{format(each.value)}</b>
              </span>
            ))}
          </div>
        )}
      </div>
      {series.length > 1 && !props.hasNoLegend && (
        <div class="legend">
          {series.map((each) => (
            <span key={each.name} class={`key ${each.colour}`}>
              {visible(each.name)}
            </span>
          ))}
        </div>
      )}
    </div>
  );
}
