CREATE TABLE pipecrawl_format (version int NOT NULL);

-- Every commit locks its crawl's row, and so has the crawl to itself.
CREATE TABLE pipecrawl_crawls (
    id       int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name     text NOT NULL UNIQUE,
    settings jsonb NOT NULL DEFAULT '{}',
    limits   jsonb NOT NULL DEFAULT '{}',
    counts   jsonb NOT NULL DEFAULT '{"pages": {}, "skips": {}, "queued": {}}',
    -- Numbers for all that is added to the crawl. Unlike those of a sequence,
    -- they become visible in order, so a reader can go on from the last it saw.
    clock    bigint NOT NULL DEFAULT 0,
    ended    text NOT NULL DEFAULT ''
) WITH (fillfactor = 10);

CREATE TABLE pipecrawl_workers (
    id       bigint PRIMARY KEY,
    crawl    int NOT NULL,
    name     text NOT NULL,
    seen     timestamptz NOT NULL,
    commits  bigint NOT NULL,  -- tells whether one whose answer was lost has happened
    seeding  boolean NOT NULL,
    reserved int NOT NULL      -- pages of the budget that it may yet commit
) WITH (fillfactor = 10);

-- No index of the next two tables begins with the crawl. The planner takes a
-- crawl that its statistics have not seen for a single row, and would read all
-- of it for each look-up.
CREATE TABLE pipecrawl_hosts (
    crawl      int NOT NULL,
    name       text COLLATE "C" NOT NULL,
    owner      bigint REFERENCES pipecrawl_workers ON DELETE SET NULL,
    pages      bigint NOT NULL,
    queued     bigint NOT NULL,
    lowest     int NOT NULL,     -- the depth of its shallowest queued URL
    gained     bigint NOT NULL,  -- the clock when it last gained one
    not_before timestamptz,
    PRIMARY KEY (name, crawl)
) WITH (fillfactor = 50);
CREATE INDEX ON pipecrawl_hosts (owner, gained);
CREATE INDEX ON pipecrawl_hosts (owner, crawl, lowest);

CREATE TABLE pipecrawl_urls (
    key   uuid NOT NULL,
    clock bigint NOT NULL,
    crawl int NOT NULL,
    depth int NOT NULL,
    state smallint NOT NULL,  -- 1 skipped, 2 queued, 3 done
    host  text COLLATE "C" NOT NULL,  -- if it is queued
    skip  text NOT NULL,
    entry bytea NOT NULL,     -- empty once it is done
    PRIMARY KEY (key, crawl)
);
CREATE INDEX ON pipecrawl_urls (host, crawl, depth, clock) WHERE state = 2;

CREATE TABLE pipecrawl_roots (
    crawl int NOT NULL,
    clock bigint NOT NULL,
    root  text NOT NULL,
    PRIMARY KEY (crawl, clock)
);

-- A row holds the records of one commit: NDJSON, compressed with zstd.
CREATE TABLE pipecrawl_records (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    crawl int NOT NULL,
    clock bigint,
    lines bytea NOT NULL
);
ALTER TABLE pipecrawl_records ALTER lines SET STORAGE EXTERNAL;
CREATE INDEX ON pipecrawl_records (crawl, clock);
