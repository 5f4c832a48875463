-- Alerts have a history of migrations to themselves, since on SQLite they have a file to themselves.

-- One row. Every writer locks it first, so ids have no gaps and become visible in their order.
CREATE TABLE alert_sequence (
  last_id BIGINT NOT NULL
);
INSERT INTO alert_sequence VALUES (0);

CREATE TABLE alert (
  id               ${row_id} PRIMARY KEY,
  tenant           BIGINT NOT NULL, -- a uid, or zero for the operator
  happened         BIGINT NOT NULL, -- microseconds since 1970
  received         BIGINT NOT NULL,
  size             INTEGER NOT NULL,
  device           TEXT NOT NULL,
  type             TEXT,
  sid              BIGINT,
  severity         BIGINT,
  action           TEXT,
  source           BYTEA,
  source_port      BIGINT,
  destination      BYTEA,
  destination_port BIGINT,
  policy           TEXT,
  signature        TEXT,
  event            TEXT NOT NULL
);
-- All three grow at their ends, which is cheap. Other filters scan within them.
CREATE INDEX alert_by_tenant ON alert (tenant, id);
CREATE INDEX alert_by_tenant_and_time ON alert (tenant, happened, id);
CREATE INDEX alert_by_time ON alert (happened, id);

CREATE TABLE alert_spool (
  device      TEXT NOT NULL,
  spool       TEXT NOT NULL,
  last_number BIGINT NOT NULL,
  PRIMARY KEY (device, spool)
);

CREATE TABLE alert_share (
  tenant     BIGINT PRIMARY KEY,
  bytes      BIGINT NOT NULL,
  last_id    BIGINT NOT NULL,
  removed_id BIGINT NOT NULL -- retention has taken the tenant's alerts up to this one
);

-- One row: how far alerts have gone to Kafka, and which replica sends them.
CREATE TABLE alert_outlet (
  sent_id    BIGINT,
  holder     TEXT NOT NULL,
  held_until BIGINT NOT NULL
);
INSERT INTO alert_outlet VALUES (NULL, '', 0);
