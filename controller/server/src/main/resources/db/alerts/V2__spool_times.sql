-- When its last alert was stored, in microseconds since 1970. Zero if that is not known.
ALTER TABLE alert_spool ADD COLUMN moved BIGINT NOT NULL DEFAULT 0;
