-- JSON, by task: what its model was, and had been taught, at the draw, if that was recorded.
ALTER TABLE audit_batches ADD COLUMN models TEXT NOT NULL DEFAULT '{}';
-- Whether the batch added to the chances so far, where others raise them to its own.
ALTER TABLE audit_batches ADD COLUMN adds INTEGER NOT NULL DEFAULT 0;
-- Whether it counts while posts with a teaching label lack an answer. It then speaks for none such.
ALTER TABLE audit_batches ADD COLUMN excuses_taught INTEGER NOT NULL DEFAULT 0;
UPDATE audit_batches SET excuses_taught = 1;  -- Format 1 took that label for the answer.

-- Whether the coder meant it as a second opinion. Format 1 took any after another's to be one.
ALTER TABLE audit_answers ADD COLUMN second INTEGER NOT NULL DEFAULT 0;
DROP TRIGGER audit_answers_never_change;
UPDATE audit_answers SET second = 1 WHERE id IN (
    SELECT own.id FROM audit_answers AS own JOIN audit_answers AS other USING (task, post, action)
    WHERE action = 'answer' AND other.id < own.id AND other.who <> own.who
);
CREATE TRIGGER audit_answers_never_change BEFORE UPDATE ON audit_answers
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;

-- Every batch has a snapshot. Format 1 kept only those of a cascade's last two.
UPDATE audit_snapshots SET arrays = snapshot_in_format_2(arrays);
INSERT INTO audit_snapshots
SELECT own.id, snapshot_before(
    arrays, batch = (SELECT min(id) FROM audit_batches WHERE root = own.root AND id > own.id)
)
FROM audit_batches AS own JOIN audit_snapshots ON batch = (
    SELECT min(batch) FROM audit_snapshots JOIN audit_batches ON id = batch WHERE root = own.root
)
WHERE own.id < batch;
