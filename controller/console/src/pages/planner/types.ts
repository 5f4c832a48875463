export const PACKET_TYPES = {
  tcpSyn: "TCP SYN",
  tcpLater: "Later TCP",
  udpFirst: "First UDP",
  udpLater: "Later UDP",
};

export type ByType = Record<string, number>;

export interface Estimate {
  model: string;
  packetsPerSecond: number;
  bitsPerSecond?: number;
  error?: number;
}

const MODELS: Record<string, string> = {
  types: "By packet type",
  bytes: "With payload bytes",
  messages: "With messages",
};

export const titleOf = (model: string) => MODELS[model] ?? model;

/** The simulation against the real engine. */
export interface Check {
  name: string;
  workers: number;
  measured: number;
  simulated: number;
  error: number;
}

export interface Calibrated {
  time: string;
  warnings: string[];
  rules: { tenant?: string; policy?: string; ruleSet?: string; loaded: number };
  rates: ByType;
  nanosPerByte: number;
  nanosPerMessage: number;
  nanosPerConversation: number;
  nanosPerJob: number;
  nanosPerDecodedByte: number;
  mixes: { name: string; measured: number; predictions: Estimate[] }[];
}

export interface Plan {
  cores: number;
  packets: number;
  shares: ByType;
  bytesPerPacket: number;
  predictions: Estimate[];
  measured?: { packetsPerSecond: number; bitsPerSecond: number };
  peak?: { packetsPerSecond: number; load: number };
  warnings?: string[];
}

export interface Point {
  size: number;
  bitsPerSecond: number;
  utilisation: number;
  p99Seconds: number;
  reorderBytes: number;
}

export interface Simulation {
  kind: string;
  series: { strategy: string; points: Point[] }[];
  gains: Record<string, number>;
  checks?: Check[];
  warnings?: string[];
}
