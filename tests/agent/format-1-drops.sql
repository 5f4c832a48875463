-- Goes on from format-1-spool.sql, in which this table is empty. Never change this file.
INSERT INTO "drops" VALUES(5,3);
