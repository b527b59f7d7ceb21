-- A context is stored gzipped. Those that were stored as text stay so.
ALTER TABLE frozen_contexts ADD COLUMN gzipped bytea, ALTER COLUMN body DROP NOT NULL,
  ADD CHECK (num_nonnulls(body, gzipped) = 1) NOT VALID;
ALTER TABLE frozen_contexts ALTER COLUMN gzipped SET STORAGE EXTERNAL;
