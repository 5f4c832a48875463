-- A state of format 1, which every later agent must still enforce. Never change this file.
PRAGMA application_id = 1346458451;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE contents (digest TEXT PRIMARY KEY, bytes BLOB NOT NULL);
INSERT INTO "contents" VALUES('ed7517aad53121bad8805e35f4af3d9684908476dfcc3feb6e96c39b30127c03',X'616C6572742074637020616E7920616E79202D3E20616E7920383020286D73673A226D61726B6572223B20636F6E74656E743A227468652D6D61726B6572223B207369643A313B290A');
INSERT INTO "contents" VALUES('353d0cef11b62179c716786bef77ee8b4687128e152ab8a66d2009a105c53ffe',X'5B7B226E616D65223A226C6F63616C2E72756C6573222C22646967657374223A2265643735313761616435333132316261643838303565333566346166336439363834393038343736646663633366656236653936633339623330313237633033227D5D');
CREATE TABLE device (epoch INTEGER NOT NULL, body TEXT NOT NULL);
INSERT INTO "device" VALUES(2,'{"linkControl":"allow","otherFrames":"deny","variables":{"HTTP_PORTS":"[80,8080]"}}');
CREATE TABLE entries (fid INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "entries" VALUES(1,'{"fid":1,"priority":2000000001,"tenant":0,"policy":"default","match":{},"chain":[{"function":"pfw","action":"deny"}],"onFailure":"closed","audit":false}');
INSERT INTO "entries" VALUES(2,'{"fid":2,"priority":1001000001,"tenant":1,"policy":"web","match":{"protocol":6,"serverPorts":[80,80]},"chain":[{"function":"sfw"},{"function":"ids","dropFrom":2}],"onFailure":"closed","audit":false}');
CREATE TABLE fetched (digest TEXT PRIMARY KEY, manifest TEXT NOT NULL, size INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE objects (key TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE rule_sets (name TEXT PRIMARY KEY, digest TEXT NOT NULL);
INSERT INTO "rule_sets" VALUES('default','353d0cef11b62179c716786bef77ee8b4687128e152ab8a66d2009a105c53ffe');
CREATE TABLE tenants (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "tenants" VALUES(1,'{"id":1,"generation":2,"name":"acme","weight":1,"variables":{},"scope":[{"prefix":"10.1.0.0/24","vlan":10}]}');
COMMIT;
