-- Written by emberwatch 0.1.0, and dumped. Never change it.
BEGIN TRANSACTION;
CREATE TABLE alembic_version ( version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num) );
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE deliveries ( id INTEGER NOT NULL, notice_id INTEGER NOT NULL, destination TEXT NOT NULL, attempts INTEGER NOT NULL, due_at DOUBLE, sent_at DOUBLE, CONSTRAINT pk_deliveries PRIMARY KEY (id), CONSTRAINT fk_deliveries_notice_id FOREIGN KEY(notice_id) REFERENCES notices (id) );
INSERT INTO "deliveries" VALUES(1,1,'59f2d73c215be3ba',0,1814432400.0,NULL);
INSERT INTO "deliveries" VALUES(2,2,'59f2d73c215be3ba',0,1814432460.0,NULL);
INSERT INTO "deliveries" VALUES(3,3,'59f2d73c215be3ba',0,1814432520.0,NULL);
CREATE TABLE entries ( id INTEGER NOT NULL, incident_id INTEGER NOT NULL, at DOUBLE NOT NULL, text TEXT NOT NULL, untold BOOLEAN NOT NULL, CONSTRAINT pk_entries PRIMARY KEY (id), CONSTRAINT fk_entries_incident_id FOREIGN KEY(incident_id) REFERENCES incidents (id) );
INSERT INTO "entries" VALUES(1,1,1814432400.0,'70b3d57ed0000001: fire both heard and seen',0);
INSERT INTO "entries" VALUES(2,1,1814432400.0,'Closed as a false alarm by ada; muted until 2027-07-01 10:00:00 UTC',0);
INSERT INTO "entries" VALUES(3,2,1814432460.0,'oak: fire both heard and seen',0);
INSERT INTO "entries" VALUES(4,2,1814432460.0,'Acknowledged by ada',0);
INSERT INTO "entries" VALUES(5,3,1814432520.0,'ash: fire both heard and seen',0);
CREATE TABLE episodes ( id INTEGER NOT NULL, device TEXT NOT NULL, number INTEGER NOT NULL, sequence INTEGER NOT NULL, first_at DOUBLE NOT NULL, last_at DOUBLE NOT NULL, sound DOUBLE, picture DOUBLE, alarmed BOOLEAN NOT NULL, alarm_received BOOLEAN NOT NULL, ended BOOLEAN NOT NULL, muted_until DOUBLE, incident_id INTEGER, CONSTRAINT pk_episodes PRIMARY KEY (id), CONSTRAINT fk_episodes_device FOREIGN KEY(device) REFERENCES nodes (device), CONSTRAINT fk_episodes_incident_id FOREIGN KEY(incident_id) REFERENCES incidents (id) );
INSERT INTO "episodes" VALUES(1,'70b3d57ed0000001',1,1,1814432400.0,1814432400.0,0.93,0.88,1,1,0,1814436000.0,1);
INSERT INTO "episodes" VALUES(2,'oak',1,1,1814432460.0,1814432460.0,0.9,0.8,1,1,0,NULL,2);
INSERT INTO "episodes" VALUES(3,'ash',1,1,1814432520.0,1814432520.0,0.9,0.8,1,1,0,NULL,3);
CREATE TABLE facts ( name TEXT NOT NULL, value DOUBLE NOT NULL, CONSTRAINT pk_facts PRIMARY KEY (name) );
INSERT INTO "facts" VALUES('listened_at',1814432520.0);
INSERT INTO "facts" VALUES('troubled_at',0.0);
INSERT INTO "facts" VALUES('told_troubles_at',0.0);
INSERT INTO "facts" VALUES('told_digest_at',1814432400.0);
INSERT INTO "facts" VALUES('stored',4.0);
CREATE TABLE incidents ( id INTEGER NOT NULL, state TEXT NOT NULL, outcome TEXT, cause TEXT NOT NULL, late BOOLEAN NOT NULL, started_at DOUBLE NOT NULL, opened_at DOUBLE NOT NULL, acknowledged_at DOUBLE, closed_at DOUBLE, told_at DOUBLE, tell_at DOUBLE, CONSTRAINT pk_incidents PRIMARY KEY (id) );
INSERT INTO "incidents" VALUES(1,'closed','false_alarm','alarm',0,1814432400.0,1814432400.0,NULL,1814432400.0,1814432400.0,NULL);
INSERT INTO "incidents" VALUES(2,'acknowledged',NULL,'alarm',0,1814432460.0,1814432460.0,1814432460.0,NULL,1814432460.0,NULL);
INSERT INTO "incidents" VALUES(3,'open',NULL,'alarm',0,1814432520.0,1814432520.0,NULL,NULL,1814432520.0,1814433120.0);
CREATE TABLE messages ( id INTEGER NOT NULL, device TEXT NOT NULL, identity TEXT NOT NULL, kind TEXT NOT NULL, sequence INTEGER NOT NULL, episode INTEGER NOT NULL, sound DOUBLE, picture DOUBLE, age_s DOUBLE, battery DOUBLE, sound_fault TEXT, picture_fault TEXT, sensitivity TEXT NOT NULL, next_s DOUBLE, payload TEXT NOT NULL, event_at DOUBLE NOT NULL, heard_at DOUBLE NOT NULL, stored_at DOUBLE NOT NULL, late BOOLEAN NOT NULL, repeats INTEGER NOT NULL, network TEXT NOT NULL, frame_counter BIGINT, session TEXT, rssi DOUBLE, snr DOUBLE, episode_id INTEGER, CONSTRAINT pk_messages PRIMARY KEY (id), CONSTRAINT fk_messages_episode_id FOREIGN KEY(episode_id) REFERENCES episodes (id) );
INSERT INTO "messages" VALUES(1,'70b3d57ed0000001','70b3d57ed0000001 1 alarm 1 0.93 0.88','alarm',1,1,0.93,0.88,0.0,80.0,NULL,NULL,'normal',310.0,'26ed800010100a002d',1814432400.0,1814432400.0,1814432400.0,0,0,'chirpstack',0,'00189440',-97.0,6.25,1);
INSERT INTO "messages" VALUES(2,'elm','elm 1 heartbeat 1 None None','heartbeat',1,1,NULL,NULL,0.0,80.0,NULL,NULL,'normal',3641.0,'232e500010100a004d',1814432460.0,1814432460.0,1814432460.0,0,0,'mqtt',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(3,'oak','oak 1 alarm 1 0.9 0.8','alarm',1,1,0.9,0.8,0.0,NULL,NULL,NULL,'normal',3641.0,'26d5000010100cc04d',1814432460.0,1814432460.0,1814432460.0,0,0,'mqtt',NULL,NULL,NULL,NULL,2);
INSERT INTO "messages" VALUES(4,'ash','ash 1 alarm 1 0.9 0.8','alarm',1,1,0.9,0.8,0.0,NULL,NULL,NULL,'normal',3641.0,'26d5000010100cc04d',1814432520.0,1814432520.0,1814432520.0,0,0,'mqtt',NULL,NULL,NULL,NULL,3);
CREATE TABLE nodes ( device TEXT NOT NULL, name TEXT NOT NULL, latitude DOUBLE, longitude DOUBLE, route TEXT, heard_at DOUBLE, silent_at DOUBLE, battery DOUBLE, sound_fault TEXT, picture_fault TEXT, sensitivity TEXT, wanted_sensitivity TEXT, rssi DOUBLE, snr DOUBLE, retired BOOLEAN NOT NULL, trouble TEXT NOT NULL, told_trouble TEXT NOT NULL, CONSTRAINT pk_nodes PRIMARY KEY (device) );
INSERT INTO "nodes" VALUES('oak','oak',43.0,11.0,'emberwatch/oak/down',1814432460.0,1814443443.0,NULL,NULL,NULL,'normal',NULL,NULL,NULL,0,'','');
INSERT INTO "nodes" VALUES('elm','elm',4.30071945681010845427e+01,11.0,'emberwatch/elm/down',1814432460.0,1814443443.0,80.0,NULL,NULL,'normal',NULL,NULL,NULL,0,'','');
INSERT INTO "nodes" VALUES('ash','ash',4.30143891362021690838e+01,11.0,'emberwatch/ash/down',1814432520.0,1814443503.0,NULL,NULL,NULL,'normal',NULL,NULL,NULL,0,'','');
INSERT INTO "nodes" VALUES('70b3d57ed0000001','70b3d57ed0000001',NULL,NULL,'application/forest/device/70b3d57ed0000001/command/down',1814432400.0,1814433390.0,80.0,NULL,NULL,'normal',NULL,-97.0,6.25,0,'','');
CREATE TABLE notices ( id INTEGER NOT NULL, at DOUBLE NOT NULL, kind TEXT NOT NULL, incident_id INTEGER, title TEXT NOT NULL, body TEXT NOT NULL, CONSTRAINT pk_notices PRIMARY KEY (id), CONSTRAINT fk_notices_incident_id FOREIGN KEY(incident_id) REFERENCES incidents (id) );
INSERT INTO "notices" VALUES(1,1814432400.0,'incident',1,'Fire alarm at 70b3d57ed0000001','Position unknown: the node is unplaced.
Fire both heard and seen: sound 93%, picture 88%.
Began 2027-07-01 09:00:00 UTC.
Acknowledge incident 1: http://127.0.0.1:8080/incidents/1');
INSERT INTO "notices" VALUES(2,1814432460.0,'incident',2,'Fire alarm at oak','Near 43.00000, 11.00000 (within about 100 m).
Fire both heard and seen: sound 90%, picture 80%.
Began 2027-07-01 09:01:00 UTC.
Acknowledge incident 2: http://127.0.0.1:8080/incidents/2');
INSERT INTO "notices" VALUES(3,1814432520.0,'incident',3,'Fire alarm at ash','Near 43.01439, 11.00000 (within about 100 m).
Fire both heard and seen: sound 90%, picture 80%.
Began 2027-07-01 09:02:00 UTC.
Acknowledge incident 3: http://127.0.0.1:8080/incidents/3');
CREATE TABLE outgoing ( id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, device TEXT NOT NULL, route TEXT NOT NULL, payload BLOB NOT NULL, due_at DOUBLE NOT NULL );
INSERT INTO "outgoing" VALUES(1,'70b3d57ed0000001','application/forest/device/70b3d57ed0000001/command/down',X'200001',1814432400.0);
INSERT INTO "outgoing" VALUES(2,'70b3d57ed0000001','application/forest/device/70b3d57ed0000001/command/down',X'230001',1814432400.0);
INSERT INTO "outgoing" VALUES(3,'oak','emberwatch/oak/down',X'200001',1814432460.0);
INSERT INTO "outgoing" VALUES(4,'ash','emberwatch/ash/down',X'200001',1814432520.0);
CREATE TABLE tokens ( hash TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL, expires_at DOUBLE, CONSTRAINT pk_tokens PRIMARY KEY (hash) );
CREATE TABLE users ( name TEXT NOT NULL, role TEXT NOT NULL, password_hash TEXT NOT NULL, CONSTRAINT pk_users PRIMARY KEY (name) );
INSERT INTO "users" VALUES('ada','operator','$argon2id$v=19$m=65536,t=3,p=4$x+LVr6TyjhEiEplurvsaQQ$Bc+pnEkTYRGmvFMUabnezl/1U8kks4aBKfQLsB0x43A');
CREATE INDEX ix_incidents_state ON incidents (state);
CREATE INDEX ix_incidents_tell_at ON incidents (tell_at);
CREATE INDEX ix_nodes_latitude ON nodes (latitude);
CREATE INDEX ix_nodes_silent_at ON nodes (silent_at);
CREATE INDEX ix_entries_incident_id ON entries (incident_id);
CREATE INDEX ix_episodes_device_last_at ON episodes (device, last_at);
CREATE INDEX ix_episodes_incident_id ON episodes (incident_id);
CREATE INDEX ix_episodes_last_at ON episodes (last_at);
CREATE INDEX ix_notices_incident_id ON notices (incident_id);
CREATE INDEX ix_deliveries_destination_due_at ON deliveries (destination, due_at);
CREATE INDEX ix_deliveries_notice_id ON deliveries (notice_id);
CREATE INDEX ix_messages_device_id ON messages (device, id);
CREATE INDEX ix_messages_episode_id ON messages (episode_id);
CREATE INDEX ix_messages_identity ON messages (identity);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('outgoing',4);
COMMIT;
