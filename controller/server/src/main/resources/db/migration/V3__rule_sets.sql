-- The tables of alerts are in db/alerts.

CREATE TABLE rule_contents (
  digest TEXT PRIMARY KEY,
  files ${bytes} NOT NULL -- compressed
);

-- Apart, since SQLite rewrites a whole row to change one column.
CREATE TABLE rule_content_uses (
  digest TEXT PRIMARY KEY REFERENCES rule_contents ON DELETE CASCADE,
  used BIGINT NOT NULL -- when it was last known to be needed
);

-- A shared set, or with the name tenant.UID a tenant's own rules.
CREATE TABLE rule_sets (
  tenant BIGINT NOT NULL,
  name ${name} NOT NULL,
  is_strict BOOLEAN NOT NULL,
  digest TEXT REFERENCES rule_contents,
  summary TEXT NOT NULL, -- JSON: counts and categories
  updated BIGINT NOT NULL,
  PRIMARY KEY (tenant, name)
);
CREATE INDEX rule_sets_by_digest ON rule_sets (digest);

CREATE TABLE rule_results (
  tenant BIGINT NOT NULL,
  name ${name} NOT NULL,
  version TEXT NOT NULL, -- random, for caches
  results ${bytes} NOT NULL, -- compressed JSON
  PRIMARY KEY (tenant, name),
  FOREIGN KEY (tenant, name) REFERENCES rule_sets ON DELETE CASCADE
);

CREATE TABLE rule_feeds (
  name ${name} PRIMARY KEY,
  url TEXT NOT NULL,
  minutes INTEGER NOT NULL,
  due BIGINT NOT NULL,
  claim TEXT, -- of the download that is running, which has until `due`
  etag TEXT,
  last_modified TEXT,
  checked BIGINT,
  error TEXT
);

-- A tenant's own rules from a revision on, for rollbacks. NULL stands for none.
CREATE TABLE own_rule_history (
  tenant BIGINT NOT NULL,
  revision BIGINT NOT NULL,
  digest TEXT REFERENCES rule_contents,
  PRIMARY KEY (tenant, revision)
);
CREATE INDEX own_rule_history_by_digest ON own_rule_history (digest);
