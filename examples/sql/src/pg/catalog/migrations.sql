-- Ends when each relation that is locked against readers has been free once. The size is not wanted:
-- asking for it takes a reader's lock for a moment and, unlike LOCK, needs no right to the relation.
SELECT count(pg_relation_size(oid)) FROM relation WHERE oid IN (
  SELECT l.relation FROM pg_locks l JOIN this ON this.oid = l.database WHERE mode = 'AccessExclusiveLock')
