-- The latest calibration of each device, as JSON.
CREATE TABLE calibrations (
  device BIGINT PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
  readings TEXT NOT NULL
);
