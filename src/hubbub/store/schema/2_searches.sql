-- Every saved search parses. Format 1 took any, reading stray signs as text.
UPDATE tasks SET filter = json_set(filter, '$.search', repaired(json_extract(filter, '$.search')));
UPDATE audit_batches
SET filter = json_set(filter, '$.search', repaired(json_extract(filter, '$.search')));
