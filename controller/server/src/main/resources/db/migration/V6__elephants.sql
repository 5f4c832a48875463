-- The largest flows of the spool's last deltas, as JSON.
ALTER TABLE counter_spools ADD COLUMN elephants TEXT NOT NULL DEFAULT '[]';
