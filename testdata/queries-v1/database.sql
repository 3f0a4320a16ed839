CREATE TABLE public.pipecrawl_crawls (
    id integer NOT NULL,
    name text NOT NULL,
    settings jsonb DEFAULT '{}'::jsonb NOT NULL,
    limits jsonb DEFAULT '{}'::jsonb NOT NULL,
    counts jsonb DEFAULT '{"pages": {}, "skips": {}, "queued": {}}'::jsonb NOT NULL,
    clock bigint DEFAULT 0 NOT NULL,
    ended text DEFAULT ''::text NOT NULL
)
WITH (fillfactor='10');
ALTER TABLE public.pipecrawl_crawls ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pipecrawl_crawls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.pipecrawl_format (
    version integer NOT NULL
);
CREATE TABLE public.pipecrawl_hosts (
    crawl integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    owner bigint,
    pages bigint NOT NULL,
    queued bigint NOT NULL,
    lowest integer NOT NULL,
    gained bigint NOT NULL,
    not_before timestamp with time zone
)
WITH (fillfactor='50');
CREATE TABLE public.pipecrawl_records (
    id bigint NOT NULL,
    crawl integer NOT NULL,
    clock bigint,
    lines bytea NOT NULL
);
ALTER TABLE ONLY public.pipecrawl_records ALTER COLUMN lines SET STORAGE EXTERNAL;
ALTER TABLE public.pipecrawl_records ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pipecrawl_records_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.pipecrawl_roots (
    crawl integer NOT NULL,
    clock bigint NOT NULL,
    root text NOT NULL
);
CREATE TABLE public.pipecrawl_urls (
    key uuid NOT NULL,
    clock bigint NOT NULL,
    crawl integer NOT NULL,
    depth integer NOT NULL,
    state smallint NOT NULL,
    host text NOT NULL COLLATE pg_catalog."C",
    skip text NOT NULL,
    entry bytea NOT NULL
);
CREATE TABLE public.pipecrawl_workers (
    id bigint NOT NULL,
    crawl integer NOT NULL,
    name text NOT NULL,
    seen timestamp with time zone NOT NULL,
    commits bigint NOT NULL,
    seeding boolean NOT NULL,
    reserved integer NOT NULL
)
WITH (fillfactor='10');
INSERT INTO public.pipecrawl_crawls OVERRIDING SYSTEM VALUE VALUES (1, 'default', '{"--exclude": "secret", "--base-url": "http://site.localhost/", "--with text": "true"}', '{"delay": 0, "skips": false, "per_host": 4, "max_depth": 2147483647, "max_pages": 5}', '{"pages": {"200": 5}, "skips": {"excluded": 1}, "queued": {"1": 2}}', 17, 'max-pages');
INSERT INTO public.pipecrawl_format VALUES (1);
INSERT INTO public.pipecrawl_hosts VALUES (1, 'site.localhost', NULL, 5, 2, 1, 9, NULL);
INSERT INTO public.pipecrawl_records OVERRIDING SYSTEM VALUE VALUES (1, 1, 11, '\x28b52ffd44006502dd0b00829b5125f0cc5600dc80dbb3304d24c8fa99029a56492be8179a13053c32aa7ef59f7cd844f6242b3c00130e3c457c253befe50be1b497719ea7e1c9d638afd35e9ccf8bd3a9708c283002811e8e06a33dec0d1c48240412050385ca3dd9838ee35527f224366be2f0eb91a7375d2cb591d31e4bcc2b406bcb80be936e18dc6f8434e9d79ba788af629e642b9e6c5516d38a25ab22f764af8a3cddbd33dc5f0eef0cb7923d310ac519dc654fcc8423ac5f87140883301ccf0362911169f1eef242f9f5858402d5789c8339e85150634d49104135a65643c9dd23cfca8cb64efa42faf5374047143d22ac45b031a802791414f8bce1ee0fb0f9eb5cadc1dd99f6ecafc7fdd649e46b8194bf98bb6c0bc72fa835dc2fb786f2755a5b2e3ac33d69895bb2d11763cdfd5e1af6fdfaa2af951446960670cfbb58384bb7bc3b9d2e5fe70768b93b5b34fd4d110021e3207d076d3f86366f60e02a034020c230811923d7194eed4c3460c80c613c093810eed5f20d737f9fbd42146e3803aa9adbca');
INSERT INTO public.pipecrawl_records OVERRIDING SYSTEM VALUE VALUES (2, 1, 13, '\x28b52ffd4400ab00ad0800e2954024306d9c0043eb386c6408df9548113ba1f9e35fb546519640438c57465594fb4241a1e31c00150e15dfeb25dbcf5330e8e3c3e4c1e7198adcf52dc1fd74784b702bae5fc4627106bdeb1701e1b6d0f38d86c1ac88a3391e6a3d4fe3eb5d5cf7fc428281c22c65286d96d230c594c922284c29d9ab707de3f7bc1641908e0b9f7fc3321ca7f150cc59a69ac7b116cbde70bd649b9f87b80fae67d8af9f4b1f2148e3282de4e7279e267e787a2ebd6b89db9331fac83d11791e42ed9696e086f4847b12394fa5983e42f4767cfee1e644f6e1681a0c66802d45d05e0c6004ed1540a89d00c4fd968e9183eb445080fbc56551a9db5d0f2788e759b2d2f52c4df429020400bfb9bd652eb60a78c8f033c88c02c644c953');
INSERT INTO public.pipecrawl_records OVERRIDING SYSTEM VALUE VALUES (3, 1, 17, '\x28b52ffd64d103bd0a00f2994d26108d3a01bc92411381b52fe2d1119a129a14c37ccf777b408976a00b17f050c15155d511002a0ee8711ae9011f10d75014648b1ba189605c500c2769210fc8f13802af71110142245210613860b0b8a38b76f144d602124d005440547caf9f6cbf9dc2413f232851be9dadabbabe2ddc6f106f0b375375946030eea0af3a4a4818aef5f637bd094a2cf038eb7020245d5fcdaddedeb060c0388d3e4ea186819e7b0c651398e798d61bb91e72a422bc2c49cf956fffc33ed3e480b837ed7310f56818fbfe70fd649bdfde332a5ccfb263bf35fa6949204f6c25bf3de32c638ab3b7465f35c6f0ed39fac97d91de2eadae1a6de1be9eb14b4b9ac24db9a637e79e7e567a7bbe1d721665954b5ed3e2453c11e780b4ba0ae81965a3e755c99d2e19c01d67a3a1587775bdcc2a6fe7c962d73376e9530409001e4c0b61229876a5da9968c090eb2057f566b967fd6ded8d1eff12d0029e171a');
INSERT INTO public.pipecrawl_roots VALUES (1, 2, 'http://site.localhost/');
INSERT INTO public.pipecrawl_urls VALUES ('6d7f2acf-88d8-47f4-b6ec-86141992f0b5', 8, 1, 1, 2, 'site.localhost', '', '\x6d7f2acf88d847f4b6ec86141992f0b501001f687474703a2f2f736974652e6c6f63616c686f73742f6d6f72652e68746d6c0016687474703a2f2f736974652e6c6f63616c686f73742f09');
INSERT INTO public.pipecrawl_urls VALUES ('6a53200d-c55c-58d6-df98-99b26c3e449e', 9, 1, 1, 2, 'site.localhost', '', '\x6a53200dc55c58d6df9899b26c3e449e010053687474703a2f2f736974652e6c6f63616c686f73742f6974656d2e68746d6c3f793d3126783d32266a73657373696f6e69643d30313233343536373839616263646566303132333435363738396162636465660016687474703a2f2f736974652e6c6f63616c686f73742f09');
INSERT INTO public.pipecrawl_urls VALUES ('10b7fdd2-853d-41e7-14ad-cb0db59a4011', 10, 1, 0, 1, '', 'excluded', '\x10b7fdd2853d41e714adcb0db59a4011010021687474703a2f2f736974652e6c6f63616c686f73742f7365637265742e68746d6c0016687474703a2f2f736974652e6c6f63616c686f73742f1900086578636c75646564000e6d61746368657320736563726574');
INSERT INTO public.pipecrawl_urls VALUES ('4d9d5d83-4510-3977-4764-10d335865bd9', 3, 1, 0, 3, '', '', '\x');
INSERT INTO public.pipecrawl_urls VALUES ('3d721ef2-011f-00ea-2672-69c2c801e011', 12, 1, 0, 3, '', '', '\x');
INSERT INTO public.pipecrawl_urls VALUES ('bd0b34e2-c6b3-6327-4d3a-a352b66c09a3', 14, 1, 0, 3, '', '', '\x');
INSERT INTO public.pipecrawl_urls VALUES ('1714d16c-98b2-fed8-f5e7-d91da4d33203', 16, 1, 0, 3, '', '', '\x');
INSERT INTO public.pipecrawl_urls VALUES ('bc1187d3-8bdc-fbd7-d975-e9dec006eb02', 15, 1, 0, 3, '', '', '\x');
SELECT pg_catalog.setval('public.pipecrawl_crawls_id_seq', 1, true);
SELECT pg_catalog.setval('public.pipecrawl_records_id_seq', 3, true);
ALTER TABLE ONLY public.pipecrawl_crawls
    ADD CONSTRAINT pipecrawl_crawls_name_key UNIQUE (name);
ALTER TABLE ONLY public.pipecrawl_crawls
    ADD CONSTRAINT pipecrawl_crawls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pipecrawl_hosts
    ADD CONSTRAINT pipecrawl_hosts_pkey PRIMARY KEY (name, crawl);
ALTER TABLE ONLY public.pipecrawl_records
    ADD CONSTRAINT pipecrawl_records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pipecrawl_roots
    ADD CONSTRAINT pipecrawl_roots_pkey PRIMARY KEY (crawl, clock);
ALTER TABLE ONLY public.pipecrawl_urls
    ADD CONSTRAINT pipecrawl_urls_pkey PRIMARY KEY (key, crawl);
ALTER TABLE ONLY public.pipecrawl_workers
    ADD CONSTRAINT pipecrawl_workers_pkey PRIMARY KEY (id);
CREATE INDEX pipecrawl_hosts_owner_crawl_lowest_idx ON public.pipecrawl_hosts USING btree (owner, crawl, lowest);
CREATE INDEX pipecrawl_hosts_owner_gained_idx ON public.pipecrawl_hosts USING btree (owner, gained);
CREATE INDEX pipecrawl_records_crawl_clock_idx ON public.pipecrawl_records USING btree (crawl, clock);
CREATE INDEX pipecrawl_urls_host_crawl_depth_clock_idx ON public.pipecrawl_urls USING btree (host, crawl, depth, clock) WHERE (state = 2);
ALTER TABLE ONLY public.pipecrawl_hosts
    ADD CONSTRAINT pipecrawl_hosts_owner_fkey FOREIGN KEY (owner) REFERENCES public.pipecrawl_workers(id) ON DELETE SET NULL;
