-- The values are one file of rule_contents, which is named for their type.
CREATE TABLE datasets (
  tenant BIGINT NOT NULL,
  name ${name} NOT NULL,
  type TEXT NOT NULL,
  digest TEXT NOT NULL REFERENCES rule_contents,
  value_count BIGINT NOT NULL,
  byte_count BIGINT NOT NULL,
  updated BIGINT NOT NULL,
  PRIMARY KEY (tenant, name)
);
CREATE INDEX datasets_by_digest ON datasets (digest);
