-- One row.
CREATE TABLE authority (
  id INTEGER PRIMARY KEY,
  private_key TEXT NOT NULL,
  certificate TEXT NOT NULL
);

CREATE TABLE devices (
  id ${id},
  name ${name} NOT NULL UNIQUE,
  created BIGINT NOT NULL,

  token_hash TEXT UNIQUE,
  token_expires BIGINT,
  token_key TEXT, -- the hash of the key that has used the token
  credential TEXT UNIQUE, -- what a certificate must carry to speak for this device
  certificate_expires BIGINT,
  revoked BOOLEAN NOT NULL DEFAULT FALSE,

  link BIGINT NOT NULL DEFAULT 0, -- counts its connections; only the latest may write below
  replica TEXT, -- which holds that connection, until it ends
  last_seen BIGINT,
  address TEXT,
  agent TEXT,
  target TEXT,
  functions TEXT NOT NULL DEFAULT '[]',
  function_states TEXT NOT NULL DEFAULT '{"functions":{}}',
  applied BIGINT NOT NULL DEFAULT 0,
  errors TEXT NOT NULL DEFAULT '[]',
  warnings TEXT NOT NULL DEFAULT '[]'
);

CREATE TABLE device_functions (
  device BIGINT NOT NULL REFERENCES devices ON DELETE CASCADE,
  name ${name} NOT NULL,
  setting TEXT NOT NULL,
  PRIMARY KEY (device, name)
);

CREATE TABLE replicas (
  id TEXT PRIMARY KEY,
  seen BIGINT NOT NULL
);

-- In the tables of counters, times are seconds.
CREATE TABLE counter_spools (
  device BIGINT NOT NULL,
  spool TEXT NOT NULL,
  number BIGINT NOT NULL, -- of the last deltas that were added
  time BIGINT NOT NULL,
  gauges TEXT NOT NULL,
  PRIMARY KEY (device, spool)
);

CREATE TABLE counter_totals (
  tenant BIGINT NOT NULL,
  policy ${name} NOT NULL, -- empty for all of a tenant's traffic, or with tenant 0 of a device's
  device BIGINT NOT NULL,
  name TEXT NOT NULL,
  time BIGINT NOT NULL, -- when it last grew
  value BIGINT NOT NULL,
  PRIMARY KEY (tenant, policy, device, name)
);

CREATE TABLE counter_history (
  step BIGINT NOT NULL,
  tenant BIGINT NOT NULL,
  device BIGINT NOT NULL, -- 0 for all together
  time BIGINT NOT NULL,
  name TEXT NOT NULL,
  value BIGINT NOT NULL,
  PRIMARY KEY (step, tenant, device, time, name)
);
CREATE INDEX counter_history_by_time ON counter_history (step, time);
