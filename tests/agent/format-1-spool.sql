-- A spool of format 1, which every later agent must still take up. Never change this file.
PRAGMA application_id = 1346458451;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE alerts (number INTEGER PRIMARY KEY, tenant INTEGER NOT NULL, event BLOB NOT NULL);
INSERT INTO "alerts" VALUES(1,5,X'7B226576656E745F74797065223A2022616C657274222C20226D61726B223A20312C202278223A2022222C202270617373223A207B2274656E616E74223A202261222C202267656E65726174696F6E223A20317D7D');
CREATE TABLE drops (tenant INTEGER PRIMARY KEY, count INTEGER NOT NULL);
CREATE TABLE notes (key TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "notes" VALUES('head','{"name":"da1597551e6f64d5b2f2d0af","history":"h","last":1,"position":{"offset":86,"mark":"d993ba90c5e9d9b53d5164836fa2db9a15a6004f8307ef4d48fb605f2aa632fd","written":1798212685642044433,"withinLine":false}}');
INSERT INTO "notes" VALUES('ledger','{"engine":"10118102 1798212685.606868746","seen":{"\n0\n":{"packets":10},"a\n1\n":{"packets":8},"a\n1\nweb":{"packets":5,"drop.rule":1,"audited.drop.pfw":1}},"owed":{"0 ":{"add":{"packets":10}},"5 ":{"tenant":5,"add":{"packets":8}},"5 web":{"tenant":5,"policy":"web","add":{"packets":5,"drop.rule":1,"audited.drop.pfw":1}}},"number":1,"sealed":{"number":1,"time":1798212685,"counters":[],"gauges":{"entries":0,"tenants":0,"spool_alerts":0,"spool_bytes":0}}}');
CREATE TABLE shares (tenant INTEGER PRIMARY KEY, alerts INTEGER NOT NULL, bytes INTEGER NOT NULL);
INSERT INTO "shares" VALUES(5,1,133);
CREATE INDEX alerts_by_tenant ON alerts (tenant);
COMMIT;
