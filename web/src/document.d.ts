// The data that src/report/html puts into a page. Times are in nanoseconds. All text is plain text.

export type Tone = "plain" | "strong" | "faint" | "good" | "caution" | "bad" | "accent";
export type Unit = "ns" | "bytes" | "bytes/s" | "share" | "factor" | "count" | "threads" | "MHz" | "W";
export type Span = [start: number, end: number];

export interface Piece {
  text: string;
  tone: Tone;
}

export interface PageDocument {
  version: string;
  subject: string;
  verdict: Piece;
  reason: string;
  warnings: Paragraph[];
  /** The first has no heading, and stands below the verdict. */
  sections: { heading: string; folded: boolean; blocks: Block[] }[];
}

export type Block = Paragraph | Table | Finding | Ledger | Plots | Flame | Ranks | Steps | Timeline;

export interface Paragraph {
  type: "paragraph";
  role: "plain" | "heading" | "entry" | "warning" | "note" | "item" | "site" | "range" | "obstacle" | "advice" | "gain";
  label: Piece;
  status: Piece;
  body: Piece;
  code: string[];
}

export interface Gauge {
  ratio: number;
  low: number;
  high: number;
  tone: Tone;
}

export interface Table {
  type: "table";
  columns: { heading: string; align: "left" | "right" | "name" | "prose" }[];
  rows: Piece[][];
  depths: number[];
  gauges?: { heading: string; rows: (Gauge | null)[] };
}

export interface Place {
  lane: number;
  start: number;
  end: number;
}

export interface Exhibit {
  picture: number;
  code: string;
  start: number;
  end: number;
  blocker: Place | null;
  subject: Place | null;
  /** In a diff: the other side's example of the same finding. */
  counterpart?: Exhibit;
}

export interface Finding {
  type: "finding";
  code: string;
  level: "problem" | "hint";
  fate: string | null;
  area: string;
  headline: string;
  summary: string;
  remarks: Paragraph[];
  exhibit: Exhibit | null;
}

export interface Ledger {
  type: "ledger";
  bars: { label: string; parts: { cause: string; meaning: string; ns: number; percent: string }[] }[];
}

export interface Plot {
  title: string;
  note: string;
  /** With names, a point's x is its place among them. */
  x: { label: string; unit: Unit; names?: string[] };
  y: { unit: Unit; log?: boolean };
  series: { name: string; points: [x: number, y: number, low?: number, high?: number][] }[];
  marker?: [x: number, y: number];
  band?: Span;
}

export interface Plots {
  type: "plots";
  plots: Plot[];
}

export interface Flame {
  type: "flame";
  weights: { name: string; unit: Unit }[];
  /** Each is followed by those inside it. */
  nodes: { name: string; depth: number; weights: number[] }[];
}

export interface Ranks {
  type: "ranks";
  caption: string;
  rows: { name: string; cells: { ns: number; late: boolean; label: string }[] }[];
}

export interface Steps {
  type: "steps";
  caption: string;
  cells: { start: number; ns: number; slow: boolean; label: string }[];
}

export interface Lane {
  group: string;
  kind: "iterations" | "path" | "idle" | "ranges" | "thread" | "stream" | "channel";
  label: string;
  /** Packed, as marks.js describes. */
  rows: number[][];
  waits: number[];
}

export interface Picture {
  /** The time that the axis shows as 0. In a diff, the scene moves it to set two examples side by side. */
  origin: number;
  window: Span;
  focus: Span;
  names: string[];
  lanes: Lane[];
}

export interface Timeline {
  type: "timeline";
  inks: { name: string; meaning: string }[];
  pictures: Picture[];
}
