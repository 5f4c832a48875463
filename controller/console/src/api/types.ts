// The API's replies, as far as the console reads them. /v3/api-docs has them whole.

export interface Page<T> {
  items: T[];
  next?: string | null;
}

export interface Notice {
  pointer?: string;
  detail: string;
}

export interface Outcome {
  revision: number;
  warnings: Notice[];
}

export interface Me {
  name: string;
  role: "operator" | "admin" | "viewer";
  tenant?: string;
}

export type OneOrMore<T> = T | T[];

export interface Step {
  function: string;
  action?: string;
  mode?: string;
  ruleSet?: string;
  categories?: OneOrMore<string>;
  dropFrom?: string | number;
}

export interface Policy {
  name: string;
  priority?: number;
  description?: string;
  match?: Record<string, OneOrMore<string | number>>;
  chain: OneOrMore<Step | string>;
  onFailure?: string;
  audit?: boolean;
  enabled?: boolean;
}

export interface Suppression {
  track?: string;
  ip?: OneOrMore<string>;
}

export interface Override {
  sid: number;
  gid?: number;
  disabled?: boolean;
  action?: string;
  suppress?: OneOrMore<Suppression>;
  threshold?: { type: string; track: string; count: number; seconds: number };
  description?: string;
}

export interface Config {
  policies: Policy[];
  default?: string;
  overrides?: Override[];
}

export interface Block {
  id: string;
  address: string;
  reason?: string;
  expires: string;
}

export interface Status {
  desired: number;
  live: boolean;
  devices: {
    device: string;
    connected: boolean;
    applied: number;
    errors: string[];
    warnings: string[];
  }[];
}

export interface Revision {
  revision: number;
  time: string;
  actor: string;
  action: string;
}

export interface Diff {
  changes: { path: string; before?: unknown; after?: unknown }[];
}

export interface AuditEntry {
  id: number;
  time: string;
  tenant?: string;
  actor: string;
  action: string;
  object: string;
}

export type Tally = Record<string, number>;

export interface Counters {
  totals: Tally;
  policies: Record<string, Tally>;
  devices: Record<string, Tally>;
  tenants?: Record<string, Tally>;
}

export interface CounterHistory {
  steps: { time: string; counters: Tally }[];
}

export interface Histogram {
  steps: { time: string; allowed: number; blocked: number }[];
}

export interface Signature {
  sid: number;
  signature?: string;
  severity?: number;
  count: number;
  last: string;
}

export interface Match {
  buffer: string;
  data: string;
  start: number;
  spans: [number, number][];
}

interface Ends {
  src_ip?: string;
  src_port?: number;
  dest_ip?: string;
  dest_port?: number;
}

/** An EVE record. The controller refuses none, so every member but its own may be absent. */
export interface Alert extends Ends {
  id: number;
  host: string;
  timestamp?: string;
  event_type?: string;
  proto?: string;
  app_proto?: string;
  vlan?: number[];
  flow?: Ends;
  payload?: string;
  alert?: {
    action?: string;
    gid?: number;
    signature_id?: number;
    rev?: number;
    signature?: string;
    category?: string;
    severity?: number;
  };
  pass?: {
    tenant?: string;
    policy?: string;
    vni?: number;
    would_block?: boolean;
    function?: string;
    match?: Match;
  };
}

export interface AlertRule {
  ruleSet?: string;
  file: string;
  line: number;
  category?: string;
  text: string;
}

export interface RuleSet {
  name: string;
  loaded: number;
  rejected: number;
  updated: string;
  feed?: { url: string; minutes: number; error?: string };
}

export interface Category {
  name: string;
  rules: number;
}

export interface RuleResult {
  file: string;
  line: number;
  sid?: number;
  status: string;
  category?: string;
  msg?: string;
  detail?: string;
}

export interface Device {
  name: string;
  state: "new" | "enrolled" | "revoked";
  connected: boolean;
  desired: number;
  applied: number;
  errors: { tenant?: string; message: string }[];
  warnings: { tenant?: string; message: string }[];
  functions: Record<string, { running: boolean; state?: string; restarts: number }>;
  address?: string;
  agent?: string;
  target?: string;
  lastSeen?: string;
  certificateExpires?: string;
  token?: string;
}

export interface Flow {
  protocol: string | number;
  source: string;
  sourcePort?: number;
  destination: string;
  destinationPort?: number;
}

export interface Load {
  time?: string;
  workers: { load: number; packets: number }[];
  tables: { name: string; used: number; size: number }[];
  elephants: (Flow & { tenant?: string; policy?: string; bytes: number; seconds: number })[];
}

export type Scope = string | { prefix: string; vlan?: number; vni?: number };

export interface Tenant {
  name: string;
  scope: OneOrMore<Scope>;
  weight: number;
  quota: { entries: number; rules: number };
  devices: OneOrMore<string>;
  description?: string;
}

export interface Token {
  id: number;
  name: string;
  role: string;
  tenant?: string;
  created: string;
  expires?: string;
  token?: string;
}

export const listOf = <T>(value?: OneOrMore<T> | null): T[] =>
  value === undefined || value === null ? [] : Array.isArray(value) ? value : [value];
