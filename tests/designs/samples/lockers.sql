SET client_encoding = 'UTF8';
BEGIN;

-- One row for each door; it's never deleted.
CREATE TABLE IF NOT EXISTS public."lockers" (
    id serial PRIMARY KEY,
    note text DEFAULT 'a;b' -- shown to couriers
);
CREATE INDEX lockers_note ON lockers (note);

/* CREATE TABLE retired (id int); */
create table parcels (id int, locker_id int references lockers);
ALTER TABLE residents ADD COLUMN phone text;

CREATE FUNCTION touch() RETURNS trigger AS $$
BEGIN
  NEW.note = ''; RETURN NEW;
END;
$$ LANGUAGE plpgsql;

CREATE TRIGGER freed AFTER DELETE ON parcels BEGIN
  UPDATE lockers SET note = CASE WHEN 1 THEN 'free' END;
  DELETE FROM codes;
END;
INSERT INTO lockers VALUES (1, 'it''s small');
INSERT INTO lockers VALUES (2, 'large');
COMMIT;
