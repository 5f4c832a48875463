-- Runs on SQLite and on PostgreSQL; store/Schema.java fills in the types that differ.
-- Times are milliseconds since 1970. A `tenant` is a tenant's uid, or 0 for the operator.

-- One row. Whoever changes the desired state locks it, so revisions commit in their order.
CREATE TABLE head (
  history TEXT NOT NULL,
  revision BIGINT NOT NULL,
  horizon BIGINT NOT NULL, -- deletions up to this revision are forgotten
  has_token BOOLEAN NOT NULL -- whether the first operator token was made
);
INSERT INTO head VALUES ('', 0, 0, FALSE);

CREATE TABLE desired_objects (
  tenant BIGINT NOT NULL,
  type INTEGER NOT NULL,
  name ${name} NOT NULL,
  revision BIGINT NOT NULL,
  deleted BOOLEAN NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (tenant, type, name)
);
CREATE INDEX desired_objects_by_revision ON desired_objects (revision);

-- A tenant without a row is on every device.
CREATE TABLE placements (
  tenant BIGINT PRIMARY KEY,
  devices TEXT NOT NULL
);

CREATE TABLE tenants (
  uid ${id},
  name ${name} NOT NULL UNIQUE,
  terms TEXT NOT NULL,
  created BIGINT NOT NULL
);

CREATE TABLE tokens (
  id ${id},
  hash TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  tenant BIGINT REFERENCES tenants ON DELETE CASCADE,
  created BIGINT NOT NULL,
  expires BIGINT
);
CREATE INDEX tokens_by_tenant ON tokens (tenant, id);

CREATE TABLE configs (
  tenant BIGINT PRIMARY KEY,
  revision BIGINT NOT NULL, -- of the last change to anything that is validated with it
  entries INTEGER NOT NULL, -- that its policies take
  rule_sets TEXT NOT NULL, -- that they name, each between spaces
  own_rules BOOLEAN NOT NULL,
  config TEXT NOT NULL
);
CREATE INDEX configs_by_tenant ON configs (tenant, entries); -- to sum without reading the configs

CREATE TABLE blocks (
  tenant BIGINT NOT NULL,
  id ${name} NOT NULL,
  address TEXT NOT NULL,
  reason TEXT,
  expires BIGINT NOT NULL,
  PRIMARY KEY (tenant, id)
);
CREATE INDEX blocks_by_expiry ON blocks (expires);

CREATE TABLE revisions (
  tenant BIGINT NOT NULL,
  revision BIGINT NOT NULL,
  time BIGINT NOT NULL,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  config TEXT NOT NULL,
  PRIMARY KEY (tenant, revision)
);

CREATE TABLE audit (
  id ${id},
  time BIGINT NOT NULL,
  tenant BIGINT NOT NULL,
  tenant_name TEXT,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  object TEXT NOT NULL,
  revision BIGINT
);
CREATE INDEX audit_by_tenant ON audit (tenant, id);
