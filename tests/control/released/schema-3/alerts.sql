BEGIN TRANSACTION;
CREATE TABLE alert (
  id               INTEGER PRIMARY KEY,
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
INSERT INTO "alert" VALUES(1,1,1798226297102519,1798226297308367,907,'edge','alert',1,3,'allowed',X'04C6336401',54431,X'040A010002',9000,'inspect','shared','{"timestamp":"2026-12-25T19:18:17.102519+0000","flow_id":1417561099147637,"event_type":"alert","src_ip":"198.51.100.1","src_port":54431,"dest_ip":"10.1.0.2","dest_port":9000,"proto":"UDP","pkt_src":"wire/pcap","tenant_id":1,"alert":{"action":"allowed","gid":1,"signature_id":1,"rev":0,"signature":"shared","category":"","severity":3},"app_proto":"failed","direction":"to_server","flow":{"pkts_toserver":1,"pkts_toclient":0,"bytes_toserver":48,"bytes_toclient":0,"start":"2026-12-25T19:18:17.102519+0000","src_ip":"198.51.100.1","src_port":54431,"dest_ip":"10.1.0.2","dest_port":9000},"pass":{"tenant":"acme","generation":2,"policy":"inspect"},"host":"edge"}');
INSERT INTO "alert" VALUES(2,1,1798226297138852,1798226297453995,904,'edge','alert',2,3,'blocked',X'04C6336401',54431,X'040A010002',9000,'inspect','own','{"timestamp":"2026-12-25T19:18:17.138852+0000","flow_id":1417561099147637,"event_type":"alert","src_ip":"198.51.100.1","src_port":54431,"dest_ip":"10.1.0.2","dest_port":9000,"proto":"UDP","pkt_src":"wire/pcap","tenant_id":1,"alert":{"action":"blocked","gid":1,"signature_id":2,"rev":0,"signature":"own","category":"","severity":3},"app_proto":"failed","direction":"to_server","flow":{"pkts_toserver":2,"pkts_toclient":0,"bytes_toserver":93,"bytes_toclient":0,"start":"2026-12-25T19:18:17.102519+0000","src_ip":"198.51.100.1","src_port":54431,"dest_ip":"10.1.0.2","dest_port":9000},"pass":{"tenant":"acme","generation":2,"policy":"inspect"},"host":"edge"}');
CREATE TABLE alert_outlet (
  sent_id    BIGINT,
  holder     TEXT NOT NULL,
  held_until BIGINT NOT NULL
);
INSERT INTO "alert_outlet" VALUES(NULL,'',0);
CREATE TABLE "alert_schema_history" (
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
INSERT INTO "alert_schema_history" VALUES(1,'1','alerts','SQL','V1__alerts.sql',-897393356,'','2026-12-25 19:18:03.850',6,1);
CREATE TABLE alert_sequence (
  last_id BIGINT NOT NULL
);
INSERT INTO "alert_sequence" VALUES(2);
CREATE TABLE alert_share (
  tenant     BIGINT PRIMARY KEY,
  bytes      BIGINT NOT NULL,
  last_id    BIGINT NOT NULL,
  removed_id BIGINT NOT NULL -- retention has taken the tenant's alerts up to this one
);
INSERT INTO "alert_share" VALUES(1,1811,2,0);
CREATE TABLE alert_spool (
  device      TEXT NOT NULL,
  spool       TEXT NOT NULL,
  last_number BIGINT NOT NULL,
  PRIMARY KEY (device, spool)
);
INSERT INTO "alert_spool" VALUES('edge','2903bf3821814fbd9a984d87',2);
CREATE INDEX "alert_schema_history_s_idx" ON "alert_schema_history" ("success");
CREATE INDEX alert_by_tenant ON alert (tenant, id);
CREATE INDEX alert_by_tenant_and_time ON alert (tenant, happened, id);
CREATE INDEX alert_by_time ON alert (happened, id);
COMMIT;
