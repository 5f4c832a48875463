-- The names under which a device's counters are kept. There is a limit to them.
CREATE TABLE counter_names (
  device BIGINT NOT NULL,
  name TEXT NOT NULL,
  PRIMARY KEY (device, name)
);
INSERT INTO counter_names SELECT DISTINCT device, name FROM counter_totals;
