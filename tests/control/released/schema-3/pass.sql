BEGIN TRANSACTION;
CREATE TABLE audit (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  time BIGINT NOT NULL,
  tenant BIGINT NOT NULL,
  tenant_name TEXT,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  object TEXT NOT NULL,
  revision BIGINT
);
INSERT INTO "audit" VALUES(1,1798226287730,0,NULL,'controller','token.create','operator (token 1)',NULL);
INSERT INTO "audit" VALUES(2,1798226293089,0,NULL,'operator (token 1)','device.create','edge',NULL);
INSERT INTO "audit" VALUES(3,1798226294532,0,NULL,'agent at 127.0.0.1','device.enrol','edge',NULL);
INSERT INTO "audit" VALUES(4,1798226295674,1,'acme','operator (token 1)','tenant.create','acme',2);
INSERT INTO "audit" VALUES(5,1798226295915,1,'acme','operator (token 1)','token.create','admin (token 2)',NULL);
INSERT INTO "audit" VALUES(6,1798226296269,0,NULL,'operator (token 1)','rule-set.content','default',3);
INSERT INTO "audit" VALUES(7,1798226296517,1,'acme','admin (token 2)','rules.put','rules',4);
INSERT INTO "audit" VALUES(8,1798226296866,1,'acme','admin (token 2)','config.put','config',5);
INSERT INTO "audit" VALUES(9,1798226296987,1,'acme','admin (token 2)','policy.create','door',6);
CREATE TABLE authority (
  id INTEGER PRIMARY KEY,
  private_key TEXT NOT NULL,
  certificate TEXT NOT NULL
);
CREATE TABLE blocks (
  tenant BIGINT NOT NULL,
  id TEXT NOT NULL,
  address TEXT NOT NULL,
  reason TEXT,
  expires BIGINT NOT NULL,
  PRIMARY KEY (tenant, id)
);
CREATE TABLE configs (
  tenant BIGINT PRIMARY KEY,
  revision BIGINT NOT NULL, -- of the last change to anything that is validated with it
  entries INTEGER NOT NULL, -- that its policies take
  rule_sets TEXT NOT NULL, -- that they name, each between spaces
  own_rules BOOLEAN NOT NULL,
  config TEXT NOT NULL
);
INSERT INTO "configs" VALUES(0,1,0,'  ',0,'{"default":"allow","policies":[]}');
INSERT INTO "configs" VALUES(1,6,2,' default ',1,'{"policies":[{"name":"door","priority":100,"chain":[{"function":"pfw","action":"deny"}],"match":{"protocol":"udp","destinationPorts":[9001]}},{"name":"inspect","priority":500,"chain":[{"function":"ids"}]}],"variables":{"HTTP_PORTS":"81"}}');
CREATE TABLE counter_history (
  step BIGINT NOT NULL,
  tenant BIGINT NOT NULL,
  device BIGINT NOT NULL, -- 0 for all together
  time BIGINT NOT NULL,
  name TEXT NOT NULL,
  value BIGINT NOT NULL,
  PRIMARY KEY (step, tenant, device, time, name)
);
INSERT INTO "counter_history" VALUES(10,0,0,1798226290,'alerts',2);
INSERT INTO "counter_history" VALUES(10,0,0,1798226290,'bytes',224);
INSERT INTO "counter_history" VALUES(10,0,0,1798226290,'decode.not_ip',2);
INSERT INTO "counter_history" VALUES(10,0,0,1798226290,'packets',5);
INSERT INTO "counter_history" VALUES(10,0,1,1798226290,'alerts',2);
INSERT INTO "counter_history" VALUES(10,0,1,1798226290,'bytes',224);
INSERT INTO "counter_history" VALUES(10,0,1,1798226290,'decode.not_ip',2);
INSERT INTO "counter_history" VALUES(10,0,1,1798226290,'packets',5);
INSERT INTO "counter_history" VALUES(10,1,0,1798226290,'bytes',140);
INSERT INTO "counter_history" VALUES(10,1,0,1798226290,'packets',3);
INSERT INTO "counter_history" VALUES(900,0,0,1798226100,'alerts',2);
INSERT INTO "counter_history" VALUES(900,0,0,1798226100,'bytes',224);
INSERT INTO "counter_history" VALUES(900,0,0,1798226100,'decode.not_ip',2);
INSERT INTO "counter_history" VALUES(900,0,0,1798226100,'packets',5);
INSERT INTO "counter_history" VALUES(900,0,1,1798226100,'alerts',2);
INSERT INTO "counter_history" VALUES(900,0,1,1798226100,'bytes',224);
INSERT INTO "counter_history" VALUES(900,0,1,1798226100,'decode.not_ip',2);
INSERT INTO "counter_history" VALUES(900,0,1,1798226100,'packets',5);
INSERT INTO "counter_history" VALUES(900,1,0,1798226100,'bytes',140);
INSERT INTO "counter_history" VALUES(900,1,0,1798226100,'packets',3);
INSERT INTO "counter_history" VALUES(10,0,0,1798226290,'drop.policy',1);
INSERT INTO "counter_history" VALUES(10,0,0,1798226290,'drop.rule',1);
INSERT INTO "counter_history" VALUES(10,0,1,1798226290,'drop.policy',1);
INSERT INTO "counter_history" VALUES(10,0,1,1798226290,'drop.rule',1);
INSERT INTO "counter_history" VALUES(10,1,0,1798226290,'drop.policy',1);
INSERT INTO "counter_history" VALUES(10,1,0,1798226290,'drop.rule',1);
INSERT INTO "counter_history" VALUES(900,0,0,1798226100,'drop.policy',1);
INSERT INTO "counter_history" VALUES(900,0,0,1798226100,'drop.rule',1);
INSERT INTO "counter_history" VALUES(900,0,1,1798226100,'drop.policy',1);
INSERT INTO "counter_history" VALUES(900,0,1,1798226100,'drop.rule',1);
INSERT INTO "counter_history" VALUES(900,1,0,1798226100,'drop.policy',1);
INSERT INTO "counter_history" VALUES(900,1,0,1798226100,'drop.rule',1);
CREATE TABLE counter_spools (
  device BIGINT NOT NULL,
  spool TEXT NOT NULL,
  number BIGINT NOT NULL, -- of the last deltas that were added
  time BIGINT NOT NULL,
  gauges TEXT NOT NULL,
  PRIMARY KEY (device, spool)
);
INSERT INTO "counter_spools" VALUES(1,'2903bf3821814fbd9a984d87',3,1798226298,'{"entries":3.0,"tenants":1.0,"epoch":6.0,"flows":1.0,"rule_sets_alive":2.0,"cpu_seconds":0.02427008,"workers":2.0,"worker_busy_seconds":9.5169E-4,"rules_loaded":2.0,"spool_alerts":0.0,"spool_bytes":0.0}');
CREATE TABLE counter_totals (
  tenant BIGINT NOT NULL,
  policy TEXT NOT NULL, -- empty for all of a tenant's traffic, or with tenant 0 of a device's
  device BIGINT NOT NULL,
  name TEXT NOT NULL,
  time BIGINT NOT NULL, -- when it last grew
  value BIGINT NOT NULL,
  PRIMARY KEY (tenant, policy, device, name)
);
INSERT INTO "counter_totals" VALUES(0,'',1,'alerts',1798226298,2);
INSERT INTO "counter_totals" VALUES(0,'',1,'bytes',1798226298,224);
INSERT INTO "counter_totals" VALUES(0,'',1,'decode.not_ip',1798226297,2);
INSERT INTO "counter_totals" VALUES(0,'',1,'packets',1798226298,5);
INSERT INTO "counter_totals" VALUES(1,'',1,'bytes',1798226298,140);
INSERT INTO "counter_totals" VALUES(1,'',1,'packets',1798226298,3);
INSERT INTO "counter_totals" VALUES(1,'inspect',1,'bytes',1798226298,93);
INSERT INTO "counter_totals" VALUES(1,'inspect',1,'packets',1798226298,2);
INSERT INTO "counter_totals" VALUES(0,'',1,'drop.policy',1798226298,1);
INSERT INTO "counter_totals" VALUES(0,'',1,'drop.rule',1798226298,1);
INSERT INTO "counter_totals" VALUES(1,'',1,'drop.policy',1798226298,1);
INSERT INTO "counter_totals" VALUES(1,'',1,'drop.rule',1798226298,1);
INSERT INTO "counter_totals" VALUES(1,'door',1,'bytes',1798226298,47);
INSERT INTO "counter_totals" VALUES(1,'door',1,'drop.policy',1798226298,1);
INSERT INTO "counter_totals" VALUES(1,'door',1,'packets',1798226298,1);
INSERT INTO "counter_totals" VALUES(1,'inspect',1,'drop.rule',1798226298,1);
CREATE TABLE desired_objects (
  tenant BIGINT NOT NULL,
  type INTEGER NOT NULL,
  name TEXT NOT NULL,
  revision BIGINT NOT NULL,
  deleted BOOLEAN NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (tenant, type, name)
);
INSERT INTO "desired_objects" VALUES(0,1,'',1,0,'{"default":"allow"}');
INSERT INTO "desired_objects" VALUES(1,2,'acme',5,0,'{"name":"acme","scope":["10.1.0.2"],"weight":1,"variables":{"HTTP_PORTS":"81"},"uid":1,"rules":"tenant.1"}');
INSERT INTO "desired_objects" VALUES(0,4,'default',3,0,'{"name":"default","digest":"db27c3aae05dea702cef31d0477f7cbcc24db9b8dc2256feaee171d1806a5f89"}');
INSERT INTO "desired_objects" VALUES(1,4,'tenant.1',4,0,'{"name":"tenant.1","digest":"b2b51fc9f7d8df5018e495c68429c1245d0a1ddce3235d360700026ca0093e4e"}');
INSERT INTO "desired_objects" VALUES(1,3,'inspect',5,0,'{"name":"inspect","priority":500,"chain":[{"function":"ids"}],"tenant":"acme"}');
INSERT INTO "desired_objects" VALUES(1,3,'door',6,0,'{"name":"door","priority":100,"chain":[{"function":"pfw","action":"deny"}],"match":{"protocol":"udp","destinationPorts":[9001]},"tenant":"acme"}');
CREATE TABLE device_functions (
  device BIGINT NOT NULL REFERENCES devices ON DELETE CASCADE,
  name TEXT NOT NULL,
  setting TEXT NOT NULL,
  PRIMARY KEY (device, name)
);
CREATE TABLE devices (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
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
INSERT INTO "devices" VALUES(1,'edge',1798226293074,'c7f2fd3b51f91bebfebe8a3d29601825385815d01882262eb91b5d9e5e5f1fe6',1798312693088,'38a4c8e89823646a79658385e80404727b57b7b7c4fe23646ff2123fda370181','2a4dc930ee3b667e2e96199609440aa4',1829762294503,0,1,NULL,1798226299169,'127.0.0.1','0.1.0','soft','[]','{"functions":{}}',6,'[]','[]');
CREATE TABLE "flyway_schema_history" (
    "installed_rank" INT NOT NULL PRIMARY KEY,
    "version" VARCHAR(50),
    "description" VARCHAR(200) NOT NULL,
    "type" VARCHAR(20) NOT NULL,
    "script" VARCHAR(1000) NOT NULL,
    "checksum" INT,
    "installed_by" VARCHAR(100) NOT NULL,
    "installed_on" TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f','now')),
    "execution_time" INT NOT NULL,
    "success" BOOLEAN NOT NULL
);
INSERT INTO "flyway_schema_history" VALUES(1,'1','core','SQL','V1__core.sql',-351462877,'','2026-12-25 19:18:02.904',29,1);
INSERT INTO "flyway_schema_history" VALUES(2,'2','southbound','SQL','V2__southbound.sql',2033774120,'','2026-12-25 19:18:02.951',1,1);
INSERT INTO "flyway_schema_history" VALUES(3,'3','rule sets','SQL','V3__rule_sets.sql',-1980854450,'','2026-12-25 19:18:03.018',17,1);
CREATE TABLE head (
  history TEXT NOT NULL,
  revision BIGINT NOT NULL,
  horizon BIGINT NOT NULL, -- deletions up to this revision are forgotten
  has_token BOOLEAN NOT NULL -- whether the first operator token was made
);
INSERT INTO "head" VALUES('978cc7d9df5733c6c73fbfa7a934819a',6,0,1);
CREATE TABLE own_rule_history (
  tenant BIGINT NOT NULL,
  revision BIGINT NOT NULL,
  digest TEXT REFERENCES rule_contents,
  PRIMARY KEY (tenant, revision)
);
INSERT INTO "own_rule_history" VALUES(1,4,'b2b51fc9f7d8df5018e495c68429c1245d0a1ddce3235d360700026ca0093e4e');
CREATE TABLE placements (
  tenant BIGINT PRIMARY KEY,
  devices TEXT NOT NULL
);
CREATE TABLE replicas (
  id TEXT PRIMARY KEY,
  seen BIGINT NOT NULL
);
CREATE TABLE revisions (
  tenant BIGINT NOT NULL,
  revision BIGINT NOT NULL,
  time BIGINT NOT NULL,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  config TEXT NOT NULL,
  PRIMARY KEY (tenant, revision)
);
INSERT INTO "revisions" VALUES(0,1,1798226285431,'controller','config.put','{"default":"allow","policies":[]}');
INSERT INTO "revisions" VALUES(1,2,1798226295673,'operator (token 1)','tenant.create','{"policies":[]}');
INSERT INTO "revisions" VALUES(1,4,1798226296517,'admin (token 2)','rules.put','{"policies":[]}');
INSERT INTO "revisions" VALUES(1,5,1798226296865,'admin (token 2)','config.put','{"policies":[{"name":"inspect","priority":500,"chain":[{"function":"ids"}]}],"variables":{"HTTP_PORTS":"81"}}');
INSERT INTO "revisions" VALUES(1,6,1798226296987,'admin (token 2)','policy.create','{"policies":[{"name":"door","priority":100,"chain":[{"function":"pfw","action":"deny"}],"match":{"protocol":"udp","destinationPorts":[9001]}},{"name":"inspect","priority":500,"chain":[{"function":"ids"}]}],"variables":{"HTTP_PORTS":"81"}}');
CREATE TABLE rule_content_uses (
  digest TEXT PRIMARY KEY REFERENCES rule_contents ON DELETE CASCADE,
  used BIGINT NOT NULL -- when it was last known to be needed
);
INSERT INTO "rule_content_uses" VALUES('db27c3aae05dea702cef31d0477f7cbcc24db9b8dc2256feaee171d1806a5f89',1798226296251);
INSERT INTO "rule_content_uses" VALUES('b2b51fc9f7d8df5018e495c68429c1245d0a1ddce3235d360700026ca0093e4e',1798226296506);
CREATE TABLE rule_contents (
  digest TEXT PRIMARY KEY,
  files BLOB NOT NULL -- compressed
);
INSERT INTO "rule_contents" VALUES('db27c3aae05dea702cef31d0477f7cbcc24db9b8dc2256feaee171d1806a5f89',X'1F8B08000000000000FF6360606064E0CEC94F4ECCD12B2ACD492D666060F049CC492D2A51284D295048CCAB04635D3B05150F7F5FD7783FD710B080466E71BA9552714662516A8A92B542727E5E496A5E09924871668A95A1B5261700CB7FEE7D61000000');
INSERT INTO "rule_contents" VALUES('b2b51fc9f7d8df5018e495c68429c1245d0a1ddce3235d360700026ca0093e4e',X'1F8B08000000000000FF6360606064E0CEC94F4ECCD12B2ACD492D666060704D29CA2F50284D295048CCAB04635D3B05150F7F5FD7783FD710B080466E71BA95527E799E92B542727E5E496A5E098C5B9C99626564ADC90500404086C35A000000');
CREATE TABLE rule_feeds (
  name TEXT PRIMARY KEY,
  url TEXT NOT NULL,
  minutes INTEGER NOT NULL,
  due BIGINT NOT NULL,
  claim TEXT, -- of the download that is running, which has until `due`
  etag TEXT,
  last_modified TEXT,
  checked BIGINT,
  error TEXT
);
CREATE TABLE rule_results (
  tenant BIGINT NOT NULL,
  name TEXT NOT NULL,
  version TEXT NOT NULL, -- random, for caches
  results BLOB NOT NULL, -- compressed JSON
  PRIMARY KEY (tenant, name),
  FOREIGN KEY (tenant, name) REFERENCES rule_sets ON DELETE CASCADE
);
INSERT INTO "rule_results" VALUES(0,'default','05d7fea337afa001',X'1F8B08000000000000FF8BAE564ACBCC4955B252CAC94F4ECCD12B2ACD492D56D251CAC9CC030A1AEA2825E7E794E6E68199C5992910BA24B1A4B418AC2531253505A83A39B124353DBFA812660C5028B7381DC82BCE482C02AAA88D05003731BED668000000');
INSERT INTO "rule_results" VALUES(1,'tenant.1','634ecbdecee0f3fd',X'1F8B08000000000000FF8BAE564ACBCC4955B252CAC94F4ECCD12B2ACD492D56D251CAC9CC030A1AEA2825E7E794E6E68199C599294A564640BA24B1A4B418AC2531253505A83A39B124353DBFA812660C5028B7381DC8CB2FCF53AA8D0500ECCC162A65000000');
CREATE TABLE rule_sets (
  tenant BIGINT NOT NULL,
  name TEXT NOT NULL,
  is_strict BOOLEAN NOT NULL,
  digest TEXT REFERENCES rule_contents,
  summary TEXT NOT NULL, -- JSON: counts and categories
  updated BIGINT NOT NULL,
  PRIMARY KEY (tenant, name)
);
INSERT INTO "rule_sets" VALUES(0,'default',0,'db27c3aae05dea702cef31d0477f7cbcc24db9b8dc2256feaee171d1806a5f89','{"files":1,"bytes":76,"loaded":1,"rejected":0,"categories":{"local":1}}',1798226296216);
INSERT INTO "rule_sets" VALUES(1,'tenant.1',0,'b2b51fc9f7d8df5018e495c68429c1245d0a1ddce3235d360700026ca0093e4e','{"files":1,"bytes":69,"loaded":1,"rejected":0,"categories":{"local":1}}',1798226296504);
CREATE TABLE tenants (
  uid INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  terms TEXT NOT NULL,
  created BIGINT NOT NULL
);
INSERT INTO "tenants" VALUES(1,'acme','{"scope":["10.1.0.2"],"quota":{"entries":5000,"policies":1000,"rules":1000},"weight":1}',1798226295625);
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  tenant BIGINT REFERENCES tenants ON DELETE CASCADE,
  created BIGINT NOT NULL,
  expires BIGINT
);
INSERT INTO "tokens" VALUES(1,'ef9f215089d7c12b3c84cb54d054077c8d05c86fef231bc5e736d6058837d4f1','first','OPERATOR',NULL,1798226295914,NULL);
INSERT INTO "tokens" VALUES(2,'d4cfd3e4ff3f994a2727a9c0fb1eeea2eecc60ae5d8aa2baf8af9f56c638eb1c','admin','ADMIN',1,1798226295914,NULL);
CREATE INDEX "flyway_schema_history_s_idx" ON "flyway_schema_history" ("success");
CREATE INDEX desired_objects_by_revision ON desired_objects (revision);
CREATE INDEX tokens_by_tenant ON tokens (tenant, id);
CREATE INDEX configs_by_tenant ON configs (tenant, entries);
CREATE INDEX blocks_by_expiry ON blocks (expires);
CREATE INDEX audit_by_tenant ON audit (tenant, id);
CREATE INDEX counter_history_by_time ON counter_history (step, time);
CREATE INDEX rule_sets_by_digest ON rule_sets (digest);
CREATE INDEX own_rule_history_by_digest ON own_rule_history (digest);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('tokens',2);
INSERT INTO "sqlite_sequence" VALUES('audit',9);
INSERT INTO "sqlite_sequence" VALUES('devices',1);
INSERT INTO "sqlite_sequence" VALUES('tenants',1);
COMMIT;
