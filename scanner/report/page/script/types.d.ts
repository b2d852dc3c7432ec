// The data that the page is written with. The Rust files one folder up make it.

interface Data {
  version: string;
  notes: string[];
  causes: { name: string; description: string }[];
  sampleRule: string;
  /** The texts of instructions. */
  texts: string[];
  /** A file has `underRoot` if its text is from there, and not from its code object. */
  files: { path: string; text: string | null; underRoot: string | null }[];
  runs: Run[];
  comparison: Comparison | null;
}

interface Run {
  name: string;
  facts: string;
  /** Of the kernels' plots. */
  unit: string;
  verdicts: { isComplete: boolean; text: string; next: string | null }[];
  notes: string[];
  kernels: Kernel[];
}

interface Kernel {
  name: string;
  dispatches: number;
  cycles: number;
  microseconds: number | null;
  waves: number;
  medianLife: number | null;
  workgroup: number[] | null;
  vgprs: number | null;
  ldsBytes: number | null;
  vgprsAreAssumed: boolean;
  ldsIsAssumed: boolean;
  resourcesVary: boolean;
  peakSimdWaves: number;
  occupancyLimit: string | null;
  /** The mean number of resident waves in equal parts of an axis. */
  plot: { whose: string; from: number; to: number; waves: number[] } | null;
  traced: Traced | null;
}

interface Traced {
  waves: number;
  hits: number;
  /** Cycles, by position in `Data.causes`. */
  causes: number[];
  doubts: string[];
  notes: string[];
  rows: PackedRow[];
  /** They divide the rows among them, in order. */
  functions: { name: string | null; rows: number }[];
  /** Each comes before those inside it. `head` is a row. */
  loops: { address: string; head: number | null; parent: number | null; depth: number; trips: number; cost: number }[];
  /** What the marks stand for that have no row. */
  unplaced: { name: string; split: Split }[];
  /** The slowest is first. */
  sample: PackedWave[];
}

/** The causes of an instruction's idle time, of its stall, and of the rest of its latency. */
type Split = [idle: number, stall: number, rest: number];

/** An instruction that did not run has only the first three. */
type PackedRow = [
  address: string,
  text: number,
  source: [file: number, line: number] | null,
  totals?: [hits: number, latency: number, stall: number, idle: number],
  split?: Split,
  loop?: number | null,
  waitedFor?: [row: number, cycles: number][],
];

interface PackedWave {
  engine: number | null;
  simd: number;
  slot: number;
  start: number;
  life: number;
  /** Whether its start and its end are both in the trace. */
  isWhole: boolean;
  records: number;
  /**
   * Four numbers a mark: its subject less the last mark's, the cycles since that one's end, its stall and its duration.
   * A subject is a row or, from -1 down, one of `unplaced`.
   */
  marks: number[];
}

interface Comparison {
  before: string;
  after: string;
  warnings: string[];
  notes: string[];
  kernels: KernelComparison[];
}

interface KernelComparison {
  name: string;
  finding: string;
  result: string;
  reasons: string[];
  notes: string[];
  measures: { group: string; label: string; cells: string[]; finding: string }[];
  lists: { title: string; shifts: Shift[] }[];
}

interface Shift {
  place: string;
  cells: string[];
  finding: string;
  cause: number | null;
}
