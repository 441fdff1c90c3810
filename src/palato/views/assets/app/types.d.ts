// What the server's answers hold. app/describing.py writes them.

export interface Clinic {
  folder: string;
  clients: { name: string; language: string; dates: string[] }[];
  lists: WordList[];
  languages: [tag: string, name: string][];
  bin: { id: string; label: string }[];
  notes: string[];
}

export interface WordList {
  name: string;
  words: string[];
  isBundled: boolean;
}

/** How far an analysis or a comparison has come. */
export interface Work {
  state: "recording" | "working" | "ready" | "failed" | "needs channel";
  progress: number;
  error: string;
}

export interface Take {
  path: string;
  name: string;
  date: string;
  text: string;
  isAssessed: boolean;
  language: string;
}

export interface AnalysedTake extends Take, Work {
  /** Changes whenever the analysis does. */
  version: string;
  channel: number;
  channels: number;
  rate: number;
  notes: string[];
}

export interface Token {
  id: string;
  path: string;
  name: string;
  start: number;
  end: number;
  /** The bytes of its middle frame, once its recording is analysed. */
  frame: number[] | null;
}

export interface Recordings {
  takes: Take[];
  tokens: Token[];
  pinned: string;
}

export type Verdict = "right" | "wrong" | "unsure";

/** A row of sounds.csv. */
export interface SoundRow {
  word: string;
  attempt: number;
  sound: string;
  start: number | null;
  end: number | null;
  target: string;
  heard: string;
  verdict: Verdict;
  process: string;
  checked: boolean;
  pick: string;
  note: string;
}

export interface Summary {
  date: string;
  words: number;
  percent: string;
  low: number;
  high: number;
  checked: number;
  processes: string[];
}

export interface Visit {
  list: string;
  takes: (AnalysedTake & { sayings: SoundRow[][] })[];
  words: { spelling: string; wrong: number; unsure: number; needsPick: boolean }[];
  summary: Summary | null;
  palates: Record<string, boolean[]>;
}

export interface Progress {
  waiting: number;
  failed: string[];
  visits: Summary[];
  sheets: { date: string; name: string }[];
}

export interface Phone {
  ipa: string;
  contacts: boolean[];
}

// The audio thread's globals, which TypeScript's libraries lack.
declare global {
  const sampleRate: number;
  class AudioWorkletProcessor {
    readonly port: MessagePort;
  }
  function registerProcessor(name: string, processor: new () => AudioWorkletProcessor): void;
}
