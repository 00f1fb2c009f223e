-- A database at migration 0002, with waiting, filed, recovered, resolved, healthy and unread cases. Never edit it.
-- SHA256(...) stands for a digest that covers the fake tracker's address.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE cases (
	id VARCHAR NOT NULL, 
	origin VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	reporter VARCHAR NOT NULL, 
	is_direct BOOLEAN NOT NULL, 
	is_alert BOOLEAN NOT NULL, 
	state VARCHAR(20) NOT NULL, 
	reports INTEGER NOT NULL, 
	counted INTEGER NOT NULL, 
	erasures INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	reported_at DOUBLE NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	link VARCHAR, 
	acted_id VARCHAR, 
	earlier_id VARCHAR, 
	ticket_id VARCHAR, 
	left_ticket_id VARCHAR, 
	joined_because VARCHAR, 
	out_at VARCHAR, 
	ended_by VARCHAR, 
	out_since DOUBLE, 
	ended_at DOUBLE, 
	assessment JSON, 
	PRIMARY KEY (id), 
	FOREIGN KEY(ticket_id) REFERENCES tickets (id), 
	UNIQUE (origin, "key")
);
INSERT INTO "cases" VALUES('463cc6c15f2b648bbe2ba961','C1','1798743371.484283','USAM1',0,0,'waiting',1,0,0,1,1.79874337152232265472e+09,1.79874337152232265472e+09,'https://acme.slack.com/archives/C1/p1798743371484283','05e49d8cf1c31ad36b49a51a',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"version": 2, "content": {"answer": {"verdict": "JOB_TIMEOUT_SEEN", "pool": "unknown", "confidence": "confirmed", "summary": "The job App\\Jobs\\Waiting timed out. No worker exit is shown.", "pool_summary": "The state of the pool is unknown: nothing here shows whether the workers are running.", "evidence": [{"source": "message", "line": 1, "text": "[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\Waiting has timed out. {\"reason\":\"Ann Leeming cannot pay\"}"}], "facts": {"owner": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null}, "missing": ["owner", "job_timeout", "worker_timeout", "last_exit"], "warnings": [], "next_step": {"ask": "To show whether workers take jobs, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "JOB_TIMEOUT_SEEN", "confidence": "confirmed", "summary": "The job App\\Jobs\\Waiting timed out. No worker exit is shown.", "evidence": [{"source": "message", "line": 1, "text": "[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\Waiting has timed out. {\"reason\":\"Ann Leeming cannot pay\"}"}], "program": null, "job": "App\\Jobs\\Waiting", "count": 1, "at": "2026-03-02 09:15:00", "over": false}], "programs": [], "program": null, "job": "App\\Jobs\\Waiting", "ends_at": "2026-03-02 09:15:00", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": "production", "manager": null, "start_command": null}, "said": {"owner": null, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "needs_owner", "kind": "cause", "missing": ["owner"], "overrule": null, "by_outsider": false}, "owner": null, "caveat": "", "scope": {"app": null, "environment": "production"}, "reporter": "sam", "words": ""}}');
INSERT INTO "cases" VALUES('9b4156889387a1d66f1ef2d2','C1','1798743371.665828','USAM1',0,0,'on_ticket',1,1,0,1,1.79874337171899151802e+09,1.79874337171899151802e+09,'https://acme.slack.com/archives/C1/p1798743371665828','eed7e8d59fcd205a722ff54b',NULL,'fd3347aae79f755126887861',NULL,NULL,NULL,NULL,NULL,NULL,'{"version": 2, "content": {"answer": {"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "pool": "up", "confidence": "likely", "summary": "The job App\\Jobs\\Open probably hit its 60 s timeout. Its worker then killed itself, as designed.", "pool_summary": "The pool is up as of 2026-03-02 09:15:11: 1 of 2 exited, back in 1 s.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Open ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Open ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: open-worker_00 (terminated by SIGKILL; not expected)"}, {"source": "message", "line": 10, "text": "open-worker:open-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 11, "text": "open-worker:open-worker_01   RUNNING   pid 4410, uptime 0:00:09"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": null, "worker_timeout": {"value": 60, "source": "message", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "terminated by SIGKILL", "source": "message", "typed": null, "fallback": false}}, "missing": ["job_timeout"], "warnings": [], "next_step": {"ask": "To show whether jobs wait, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "confidence": "likely", "summary": "The job App\\Jobs\\Open probably hit its 60 s timeout. Its worker then killed itself, as designed.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Open ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Open ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: open-worker_00 (terminated by SIGKILL; not expected)"}], "program": "open-worker", "job": "App\\Jobs\\Open", "count": 1, "at": "2026-03-02 09:15:01", "over": false}], "programs": [{"name": "open-worker", "role": "queue", "pool": "up", "summary": "1 of 2 exited, back in 1 s"}], "program": "open-worker", "job": "App\\Jobs\\Open", "ends_at": "2026-03-02 09:15:11", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "cause", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}');
INSERT INTO "cases" VALUES('c16039f7962b70e639c56de2','C1','1798743371.879051','USAM1',0,0,'on_ticket',1,1,0,1,1.79874337188385725021e+09,1.79874337188385725021e+09,'https://acme.slack.com/archives/C1/p1798743371879051','2f8c0dc51dddddec71e1b30e',NULL,'b98e84779cb6c4d53aa11c24',NULL,NULL,'2026-03-02 11:40:03',NULL,1.79874337187905097008e+09,NULL,'{"version": 2, "content": {"answer": {"verdict": "SUPERVISOR_GAVE_UP", "pool": "down", "confidence": "confirmed", "summary": "Supervisor gave up on out-worker: it kept exiting right after its start (exit status 1).", "pool_summary": "The pool is down: both workers have failed to start.", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: out-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: out-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "out-worker:out-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "out-worker:out-worker_01   FATAL     Exited too quickly (process log may have details)"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": {"value": "none", "source": "typed", "typed": null, "fallback": false}, "worker_timeout": {"value": 60, "source": "typed", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "exit status 1", "source": "message", "typed": null, "fallback": false}}, "missing": [], "warnings": [], "next_step": {"ask": "Paste the worker''s latest output, which should hold the error.", "command": "sudo supervisorctl tail -9000 out-worker:out-worker_00; sudo supervisorctl tail out-worker:out-worker_00 stderr", "is_collector": false}, "findings": [{"verdict": "SUPERVISOR_GAVE_UP", "confidence": "confirmed", "summary": "Supervisor gave up on out-worker: it kept exiting right after its start (exit status 1).", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: out-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: out-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "out-worker:out-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "out-worker:out-worker_01   FATAL     Exited too quickly (process log may have details)"}], "program": "out-worker", "job": null, "count": 2, "at": "2026-03-02 11:40:03", "over": false}], "programs": [{"name": "out-worker", "role": "queue", "pool": "down", "summary": "both workers have failed to start"}], "program": "out-worker", "job": null, "ends_at": "2026-03-02 11:40:03", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": "sudo supervisorctl start ''out-worker:*''"}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": "none", "worker_timeout": 60, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "outage", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}');
INSERT INTO "cases" VALUES('4456d5384a63d985a8d71f33','C1','1798743371.998397','USAM1',0,0,'on_ticket',1,1,0,2,1.7987433720023958683e+09,1.79874337207699108124e+09,'https://acme.slack.com/archives/C1/p1798743371998397','0077cc9c49d59bc66405dfce',NULL,'d2f39d02a2da3f97aed43d4e',NULL,NULL,NULL,NULL,NULL,NULL,'{"version": 2, "content": {"answer": {"verdict": "SUPERVISOR_GAVE_UP", "pool": "up", "confidence": "confirmed", "summary": "Supervisor gave up on back-worker: it kept exiting right after its start (exit status 1). It has been started again since.", "pool_summary": "The pool is up as of 2026-03-02 15:15:11: 2 of 2 exited, running again.", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: back-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: back-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "back-worker:back-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "back-worker:back-worker_01   FATAL     Exited too quickly (process log may have details)"}, {"source": "message (2)", "line": 5, "text": "back-worker:back-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message (2)", "line": 6, "text": "back-worker:back-worker_01   RUNNING   pid 4410, uptime 0:00:09"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": {"value": "none", "source": "typed", "typed": null, "fallback": false}, "worker_timeout": {"value": 60, "source": "typed", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "exit status 1", "source": "message", "typed": null, "fallback": false}}, "missing": [], "warnings": [], "next_step": {"ask": "To show whether jobs wait, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "SUPERVISOR_GAVE_UP", "confidence": "confirmed", "summary": "Supervisor gave up on back-worker: it kept exiting right after its start (exit status 1). It has been started again since.", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: back-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: back-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "back-worker:back-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "back-worker:back-worker_01   FATAL     Exited too quickly (process log may have details)"}], "program": "back-worker", "job": null, "count": 2, "at": "2026-03-02 11:40:03", "over": true}], "programs": [{"name": "back-worker", "role": "queue", "pool": "up", "summary": "2 of 2 exited, running again"}], "program": "back-worker", "job": null, "ends_at": "2026-03-02 15:15:11", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": "none", "worker_timeout": 60, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "cause", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}');
INSERT INTO "cases" VALUES('51ea9f708a665c2042813970','C1','1798743372.156669','USAM1',0,0,'ended',1,1,0,2,1.79874337216125488281e+09,1.79874337224169850349e+09,'https://acme.slack.com/archives/C1/p1798743372156669','8906fb65c690b4277b323065',NULL,'8e29de95a779bfab71ca83cc',NULL,NULL,NULL,'sam',NULL,1.79874337225613832474e+09,'{"version": 2, "content": {"answer": {"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "pool": "up", "confidence": "likely", "summary": "The job App\\Jobs\\Resolved probably hit its 60 s timeout. Its worker then killed itself, as designed.", "pool_summary": "The pool is up as of 2026-03-02 09:15:11: 1 of 2 exited, back in 1 s.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Resolved ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Resolved ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: done-worker_00 (terminated by SIGKILL; not expected)"}, {"source": "message", "line": 10, "text": "done-worker:done-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 11, "text": "done-worker:done-worker_01   RUNNING   pid 4410, uptime 0:00:09"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": null, "worker_timeout": {"value": 60, "source": "message", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "terminated by SIGKILL", "source": "message", "typed": null, "fallback": false}}, "missing": ["job_timeout"], "warnings": [], "next_step": {"ask": "To show whether jobs wait, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "confidence": "likely", "summary": "The job App\\Jobs\\Resolved probably hit its 60 s timeout. Its worker then killed itself, as designed.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Resolved ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Resolved ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: done-worker_00 (terminated by SIGKILL; not expected)"}], "program": "done-worker", "job": "App\\Jobs\\Resolved", "count": 1, "at": "2026-03-02 09:15:01", "over": false}], "programs": [{"name": "done-worker", "role": "queue", "pool": "up", "summary": "1 of 2 exited, back in 1 s"}], "program": "done-worker", "job": "App\\Jobs\\Resolved", "ends_at": "2026-03-02 09:15:11", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "cause", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}');
INSERT INTO "cases" VALUES('eb98c614d15209af65e09187','C1','1798743372.335846','USAM1',0,0,'quiet',1,0,0,1,1.79874337233922314644e+09,1.79874337233922314644e+09,'https://acme.slack.com/archives/C1/p1798743372335846','6dc2dcc585bfb22d73dc2147',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{"version": 2, "content": {"answer": {"verdict": "NO_WORKER_INCIDENT", "pool": "up", "confidence": "confirmed", "summary": "Nothing here shows a worker dying or a job failing.", "pool_summary": "The pool is up as of 2026-03-02 09:15:06: 2 of 2 running. No job is left waiting on database:default.", "evidence": [{"source": "message", "line": 2, "text": "2026-03-02 09:15:06 App\\Jobs\\SendReceipt ........ 412.07ms DONE"}, {"source": "message", "line": 3, "text": "fine-worker:fine-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 4, "text": "fine-worker:fine-worker_01   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 5, "text": "[database] default ........ [0] OK"}], "facts": {"owner": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null}, "missing": ["owner", "job_timeout", "worker_timeout", "last_exit"], "warnings": [], "next_step": null, "findings": [{"verdict": "NO_WORKER_INCIDENT", "confidence": "confirmed", "summary": "Nothing here shows a worker dying or a job failing.", "evidence": [{"source": "message", "line": 2, "text": "2026-03-02 09:15:06 App\\Jobs\\SendReceipt ........ 412.07ms DONE"}], "program": "fine-worker", "job": null, "count": 1, "at": "2026-03-02 09:15:06", "over": false}], "programs": [{"name": "fine-worker", "role": "queue", "pool": "up", "summary": "2 of 2 running"}], "program": "fine-worker", "job": null, "ends_at": "2026-03-02 09:15:06", "laravel_version": null, "all_clear": true, "queues": [{"name": "default", "connection": "database", "waiting": 0, "state": "empty"}], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": null, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "no_ticket", "kind": null, "missing": ["owner"], "overrule": null, "by_outsider": false}, "owner": null, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}');
INSERT INTO "cases" VALUES('8d1fc62fa27997d75ec13cb1','C1','1798743372.372072','USAM1',0,0,'new',1,0,0,1,1.7987433723764090538e+09,1.7987433723764090538e+09,'https://acme.slack.com/archives/C1/p1798743372372072',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE evidence (
	id VARCHAR NOT NULL, 
	case_id VARCHAR NOT NULL, 
	report_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	member INTEGER NOT NULL, 
	tries INTEGER NOT NULL, 
	is_screenshot BOOLEAN NOT NULL, 
	can_retry BOOLEAN NOT NULL, 
	is_expired BOOLEAN NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	size INTEGER, 
	file_id VARCHAR, 
	problem VARCHAR, 
	text VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(case_id) REFERENCES cases (id), 
	FOREIGN KEY(report_id) REFERENCES reports (id)
);
INSERT INTO "evidence" VALUES('3a9484a8b392940abb4b389d','463cc6c15f2b648bbe2ba961','f734a1e9e1943774fd19df05','message',0,0,0,0,0,0,1.79874337152232265472e+09,144,NULL,NULL,'[condensed log]
[condensed: line 1]
[2026-03-02 09:15:00] production.ERROR: App\Jobs\Waiting has timed out. {"reason":"Ann Leeming cannot pay"}
');
INSERT INTO "evidence" VALUES('e715dea6dbf1fb00f83d152b','9b4156889387a1d66f1ef2d2','991c192872ab648db664d336','message',0,0,0,0,0,0,1.79874337171899151802e+09,739,NULL,NULL,'[condensed log]
[condensed: line 2]
command=php /srv/app/artisan queue:work --timeout=60
  2026-03-02 09:14:00 App\Jobs\Open ........ RUNNING
  2026-03-02 09:15:00 App\Jobs\Open ........ 1m FAIL
2026-03-02 09:15:01,118 WARN exited: open-worker_00 (terminated by SIGKILL; not expected)
2026-03-02 09:15:02,120 INFO spawned: ''open-worker_00'' with pid 4410
2026-03-02 09:15:03,124 INFO success: open-worker_00 entered RUNNING state, process has stayed up for > than 1 seconds (startsecs)
  2026-03-02 09:15:05 App\Jobs\SendReceipt ........ RUNNING
  2026-03-02 09:15:06 App\Jobs\SendReceipt ........ 412.07ms DONE
open-worker:open-worker_00   RUNNING   pid 4410, uptime 0:00:09
open-worker:open-worker_01   RUNNING   pid 4410, uptime 0:00:09
');
INSERT INTO "evidence" VALUES('35d20bda58c0ffa56672c7ba','c16039f7962b70e639c56de2','10c76417b43c9306b52d8fee','message',0,0,0,0,0,0,1.79874337188385725021e+09,588,NULL,NULL,'[condensed log]
[condensed: line 3]
2026-03-02 11:40:00,004 WARN exited: out-worker_00 (exit status 1; not expected)
2026-03-02 11:40:01,004 WARN exited: out-worker_01 (exit status 1; not expected)
2026-03-02 11:40:02,010 INFO gave up: out-worker_00 entered FATAL state, too many start retries too quickly
2026-03-02 11:40:03,010 INFO gave up: out-worker_01 entered FATAL state, too many start retries too quickly
out-worker:out-worker_00   FATAL     Exited too quickly (process log may have details)
out-worker:out-worker_01   FATAL     Exited too quickly (process log may have details)
');
INSERT INTO "evidence" VALUES('d901ed136bd8a0e9751793e2','4456d5384a63d985a8d71f33','01b3dd26cdb433f8dcbc2c75','message',0,0,0,0,0,0,1.7987433720023958683e+09,596,NULL,NULL,'[condensed log]
[condensed: line 3]
2026-03-02 11:40:00,004 WARN exited: back-worker_00 (exit status 1; not expected)
2026-03-02 11:40:01,004 WARN exited: back-worker_01 (exit status 1; not expected)
2026-03-02 11:40:02,010 INFO gave up: back-worker_00 entered FATAL state, too many start retries too quickly
2026-03-02 11:40:03,010 INFO gave up: back-worker_01 entered FATAL state, too many start retries too quickly
back-worker:back-worker_00   FATAL     Exited too quickly (process log may have details)
back-worker:back-worker_01   FATAL     Exited too quickly (process log may have details)
');
INSERT INTO "evidence" VALUES('035f1a2745c53744f0499ab2','4456d5384a63d985a8d71f33','7a41aa6517df4cb780cec3d6','message',0,0,0,0,0,0,1.79874337207699108124e+09,490,NULL,NULL,'[condensed log]
[condensed: line 1]
2026-03-02 15:15:02,120 INFO spawned: ''back-worker_00'' with pid 4410
2026-03-02 15:15:03,124 INFO success: back-worker_00 entered RUNNING state, process has stayed up for > than 1 seconds (startsecs)
  2026-03-02 15:15:05 App\Jobs\SendReceipt ........ RUNNING
  2026-03-02 15:15:06 App\Jobs\SendReceipt ........ 412.07ms DONE
back-worker:back-worker_00   RUNNING   pid 4410, uptime 0:00:09
back-worker:back-worker_01   RUNNING   pid 4410, uptime 0:00:09
');
INSERT INTO "evidence" VALUES('1b5c40dc2d239299e622d0dc','51ea9f708a665c2042813970','8952c4edad2161738512158f','message',0,0,0,0,0,0,1.79874337216125488281e+09,747,NULL,NULL,'[condensed log]
[condensed: line 2]
command=php /srv/app/artisan queue:work --timeout=60
  2026-03-02 09:14:00 App\Jobs\Resolved ........ RUNNING
  2026-03-02 09:15:00 App\Jobs\Resolved ........ 1m FAIL
2026-03-02 09:15:01,118 WARN exited: done-worker_00 (terminated by SIGKILL; not expected)
2026-03-02 09:15:02,120 INFO spawned: ''done-worker_00'' with pid 4410
2026-03-02 09:15:03,124 INFO success: done-worker_00 entered RUNNING state, process has stayed up for > than 1 seconds (startsecs)
  2026-03-02 09:15:05 App\Jobs\SendReceipt ........ RUNNING
  2026-03-02 09:15:06 App\Jobs\SendReceipt ........ 412.07ms DONE
done-worker:done-worker_00   RUNNING   pid 4410, uptime 0:00:09
done-worker:done-worker_01   RUNNING   pid 4410, uptime 0:00:09
');
INSERT INTO "evidence" VALUES('7b84014873e4eff9451ac0ec','eb98c614d15209af65e09187','5d3909c96e00f26c7e39443f','message',0,0,0,0,0,0,1.79874337233922314644e+09,325,NULL,NULL,'[condensed log]
[condensed: line 1]
2026-03-02 09:15:05 App\Jobs\SendReceipt ........ RUNNING
  2026-03-02 09:15:06 App\Jobs\SendReceipt ........ 412.07ms DONE
fine-worker:fine-worker_00   RUNNING   pid 4410, uptime 0:00:09
fine-worker:fine-worker_01   RUNNING   pid 4410, uptime 0:00:09
  [database] default ........ [0] OK
');
INSERT INTO "evidence" VALUES('694fae78ca5ec8662fb1943c','8d1fc62fa27997d75ec13cb1','1eb115fc076f3d4204ebc0b4','message',0,0,0,0,0,0,1.7987433723764090538e+09,736,NULL,NULL,'[condensed log]
[condensed: line 2]
command=php /srv/app/artisan queue:work --timeout=60
  2026-03-02 09:14:00 App\Jobs\Unread ........ RUNNING
  2026-03-02 09:15:00 App\Jobs\Unread ........ 1m FAIL
2026-03-02 09:15:01,118 WARN exited: new-worker_00 (terminated by SIGKILL; not expected)
2026-03-02 09:15:02,120 INFO spawned: ''new-worker_00'' with pid 4410
2026-03-02 09:15:03,124 INFO success: new-worker_00 entered RUNNING state, process has stayed up for > than 1 seconds (startsecs)
  2026-03-02 09:15:05 App\Jobs\SendReceipt ........ RUNNING
  2026-03-02 09:15:06 App\Jobs\SendReceipt ........ 412.07ms DONE
new-worker:new-worker_00   RUNNING   pid 4410, uptime 0:00:09
new-worker:new-worker_01   RUNNING   pid 4410, uptime 0:00:09
');
CREATE TABLE marks (
	name VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE news (
	id INTEGER NOT NULL, 
	case_id VARCHAR NOT NULL, 
	slot VARCHAR NOT NULL, 
	detail VARCHAR NOT NULL, 
	kind VARCHAR(20) NOT NULL, 
	member VARCHAR, 
	snapshot_id VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(case_id) REFERENCES cases (id), 
	UNIQUE (case_id, slot)
);
INSERT INTO "news" VALUES(1,'4456d5384a63d985a8d71f33','recovered f2540c40a77e5139d19f1030','3 h 35 min','recovered',NULL,'0077cc9c49d59bc66405dfce');
INSERT INTO "news" VALUES(2,'51ea9f708a665c2042813970','resolved 044eecaa66c8ccc4792dbe5b','sam','resolved',NULL,NULL);
CREATE TABLE outbox (
	task VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	case_id VARCHAR, 
	details JSON NOT NULL, 
	due_at DOUBLE NOT NULL, 
	not_before DOUBLE NOT NULL, 
	is_wanted_again BOOLEAN NOT NULL, 
	attempts INTEGER NOT NULL, 
	holder VARCHAR, 
	held_until DOUBLE NOT NULL, wanted_at DOUBLE DEFAULT '0' NOT NULL, failures INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (task, subject)
);
INSERT INTO "outbox" VALUES('assess','8d1fc62fa27997d75ec13cb1','8d1fc62fa27997d75ec13cb1','{}',1.7987433723764090538e+09,0.0,0,0,NULL,0.0,1.7987433723764090538e+09,0);
INSERT INTO "outbox" VALUES('show_case','8d1fc62fa27997d75ec13cb1','8d1fc62fa27997d75ec13cb1','{}',1.7987433728764090538e+09,0.0,0,0,NULL,0.0,1.7987433728764090538e+09,0);
CREATE TABLE reports (
	id VARCHAR NOT NULL, 
	case_id VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	words VARCHAR NOT NULL, 
	statement JSON NOT NULL, 
	wants_reply BOOLEAN NOT NULL, 
	is_new BOOLEAN NOT NULL, 
	is_void BOOLEAN NOT NULL, 
	is_elsewhere BOOLEAN NOT NULL, 
	sent_at DOUBLE NOT NULL, 
	edited_at DOUBLE NOT NULL, 
	team VARCHAR, 
	"order" VARCHAR(20), 
	PRIMARY KEY (id), 
	FOREIGN KEY(case_id) REFERENCES cases (id), 
	UNIQUE (case_id, "key")
);
INSERT INTO "reports" VALUES('f734a1e9e1943774fd19df05','463cc6c15f2b648bbe2ba961','1798743371.484283','USAM1','','{"version": 2, "content": {"owner": null, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,0,0,0,1.79874337148428297043e+09,0.0,'T1',NULL);
INSERT INTO "reports" VALUES('991c192872ab648db664d336','9b4156889387a1d66f1ef2d2','1798743371.665828','USAM1','','{"version": 2, "content": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,0,0,0,1.79874337166582798958e+09,0.0,'T1',NULL);
INSERT INTO "reports" VALUES('10c76417b43c9306b52d8fee','c16039f7962b70e639c56de2','1798743371.879051','USAM1','','{"version": 2, "content": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": "none", "worker_timeout": 60, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,0,0,0,1.79874337187905097008e+09,0.0,'T1',NULL);
INSERT INTO "reports" VALUES('01b3dd26cdb433f8dcbc2c75','4456d5384a63d985a8d71f33','1798743371.998397','USAM1','','{"version": 2, "content": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": "none", "worker_timeout": 60, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,0,0,0,1.79874337199839711189e+09,0.0,'T1',NULL);
INSERT INTO "reports" VALUES('7a41aa6517df4cb780cec3d6','4456d5384a63d985a8d71f33','1798743372.071828','USAM1','','{"version": 2, "content": {"owner": null, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,0,0,0,1.79874337207182788849e+09,0.0,'T1',NULL);
INSERT INTO "reports" VALUES('8952c4edad2161738512158f','51ea9f708a665c2042813970','1798743372.156669','USAM1','','{"version": 2, "content": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,0,0,0,1.79874337215666890144e+09,0.0,'T1',NULL);
INSERT INTO "reports" VALUES('8f17705ecf89fcefa79c4e2c','51ea9f708a665c2042813970','trigger.12','USAM1','','{"version": 2, "content": {"owner": null, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,0,0,0,1.79874337224169850349e+09,0.0,'T1',NULL);
INSERT INTO "reports" VALUES('5d3909c96e00f26c7e39443f','eb98c614d15209af65e09187','1798743372.335846','USAM1','','{"version": 2, "content": {"owner": null, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,0,0,0,1.79874337233584594727e+09,0.0,'T1',NULL);
INSERT INTO "reports" VALUES('1eb115fc076f3d4204ebc0b4','8d1fc62fa27997d75ec13cb1','1798743372.372072','USAM1','','{"version": 2, "content": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}}',0,1,0,0,1.79874337237207198143e+09,0.0,'T1',NULL);
CREATE TABLE slack_posts (
	id INTEGER NOT NULL, 
	case_id VARCHAR NOT NULL, 
	slot VARCHAR NOT NULL, 
	ts VARCHAR, 
	digest VARCHAR, 
	sent_at DOUBLE, 
	PRIMARY KEY (id), 
	UNIQUE (case_id, slot)
);
INSERT INTO "slack_posts" VALUES(1,'463cc6c15f2b648bbe2ba961','card','1798743371.657819','5198554a98434eaaa90c3b96b049398ef9ba9bc92c38d4ad388d62a008c1460f',NULL);
INSERT INTO "slack_posts" VALUES(2,'9b4156889387a1d66f1ef2d2','card','1798743371.860029','6655c516292061f53da994bdc4b9e93699770ddf84ac9a8b191729808857d071',NULL);
INSERT INTO "slack_posts" VALUES(3,'9b4156889387a1d66f1ef2d2','ticket 1','1798743371.874360','3539b67bd86c80a90aa8c1fe585d7916fdc04d42c2418060bcb2a4566bb628f3',NULL);
INSERT INTO "slack_posts" VALUES(4,'c16039f7962b70e639c56de2','card','1798743371.981963','3e957547e6cf117d17f54df0cf19e5e77999461901eaaee1d71e9e7231ad594f',NULL);
INSERT INTO "slack_posts" VALUES(5,'c16039f7962b70e639c56de2','ticket 1','1798743371.993131','19322b1a26b43682542c0bcca2163eb7f177107adb5702b73617cc86ac462c5e',NULL);
INSERT INTO "slack_posts" VALUES(6,'4456d5384a63d985a8d71f33','card','1798743372.055331','17ff3e380c6fca393d4f11a2c2cdfa09910476a8ce7632f02ad9ab7175f2b012',NULL);
INSERT INTO "slack_posts" VALUES(7,'4456d5384a63d985a8d71f33','ticket 1','1798743372.066989','2f1d6096c344aba814c28f70e9cc371e4b8f24baf88278e2bc59c91685f117d3',NULL);
INSERT INTO "slack_posts" VALUES(8,'4456d5384a63d985a8d71f33','recovered f2540c40a77e5139d19f1030','1798743372.142459','ac7172108dbc56fa3d02946cd15d90d1fc5893a9f0ab0b80840fd600ba7d4a04',NULL);
INSERT INTO "slack_posts" VALUES(9,'51ea9f708a665c2042813970','card','1798743372.217222','694272eff38c5271dd7ecb0fc92853c24e4609eaf26a6e1842f12f82e8dca2a7',NULL);
INSERT INTO "slack_posts" VALUES(10,'51ea9f708a665c2042813970','ticket 1','1798743372.230912','e962b0d60a70446b9c29ff2a2424be298609234046f3f081d20656c7045fed11',NULL);
INSERT INTO "slack_posts" VALUES(11,'51ea9f708a665c2042813970','resolved 044eecaa66c8ccc4792dbe5b','1798743372.322754','7fa7ffc0334beccfc4c66b89a40e3c33dca058d0b9fb46443e8e9a069066f917',NULL);
INSERT INTO "slack_posts" VALUES(12,'eb98c614d15209af65e09187','card','1798743372.367117','1fe8e287112b80107962e89e8699412a222f9b9a11da264d29145666d7f98da5',NULL);
CREATE TABLE slack_threads (
	case_id VARCHAR NOT NULL, 
	channel VARCHAR NOT NULL, 
	anchor VARCHAR NOT NULL, 
	started_by VARCHAR NOT NULL, 
	started_at DOUBLE NOT NULL, 
	is_direct BOOLEAN NOT NULL, 
	is_locked_out BOOLEAN NOT NULL, 
	news_seen INTEGER NOT NULL, 
	erasures_seen INTEGER NOT NULL, 
	ts VARCHAR, 
	response_url VARCHAR, 
	alert_key VARCHAR, 
	PRIMARY KEY (case_id), 
	UNIQUE (channel, anchor), 
	UNIQUE (channel, ts)
);
INSERT INTO "slack_threads" VALUES('463cc6c15f2b648bbe2ba961','C1','1798743371.484283','USAM1',1.79874337152232265472e+09,0,0,0,0,'1798743371.484283',NULL,NULL);
INSERT INTO "slack_threads" VALUES('9b4156889387a1d66f1ef2d2','C1','1798743371.665828','USAM1',1.79874337171899151802e+09,0,0,0,0,'1798743371.665828',NULL,NULL);
INSERT INTO "slack_threads" VALUES('c16039f7962b70e639c56de2','C1','1798743371.879051','USAM1',1.79874337188385725021e+09,0,0,0,0,'1798743371.879051',NULL,NULL);
INSERT INTO "slack_threads" VALUES('4456d5384a63d985a8d71f33','C1','1798743371.998397','USAM1',1.7987433720023958683e+09,0,0,1,0,'1798743371.998397',NULL,NULL);
INSERT INTO "slack_threads" VALUES('51ea9f708a665c2042813970','C1','1798743372.156669','USAM1',1.79874337216125488281e+09,0,0,2,0,'1798743372.156669',NULL,NULL);
INSERT INTO "slack_threads" VALUES('eb98c614d15209af65e09187','C1','1798743372.335846','USAM1',1.79874337233922314644e+09,0,0,0,0,'1798743372.335846',NULL,NULL);
INSERT INTO "slack_threads" VALUES('8d1fc62fa27997d75ec13cb1','C1','1798743372.372072','USAM1',1.7987433723764090538e+09,0,0,0,0,'1798743372.372072',NULL,NULL);
CREATE TABLE snapshots (
	id VARCHAR NOT NULL, 
	case_id VARCHAR NOT NULL, 
	as_of DOUBLE NOT NULL, 
	assessment JSON NOT NULL, 
	is_used BOOLEAN NOT NULL, 
	is_stale BOOLEAN NOT NULL, 
	oldest_text_at DOUBLE, 
	PRIMARY KEY (id), 
	FOREIGN KEY(case_id) REFERENCES cases (id)
);
INSERT INTO "snapshots" VALUES('05e49d8cf1c31ad36b49a51a','463cc6c15f2b648bbe2ba961',1.79874337148428297043e+09,'{"version": 2, "content": {"answer": {"verdict": "JOB_TIMEOUT_SEEN", "pool": "unknown", "confidence": "confirmed", "summary": "The job App\\Jobs\\Waiting timed out. No worker exit is shown.", "pool_summary": "The state of the pool is unknown: nothing here shows whether the workers are running.", "evidence": [{"source": "message", "line": 1, "text": "[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\Waiting has timed out. {\"reason\":\"Ann Leeming cannot pay\"}"}], "facts": {"owner": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null}, "missing": ["owner", "job_timeout", "worker_timeout", "last_exit"], "warnings": [], "next_step": {"ask": "To show whether workers take jobs, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "JOB_TIMEOUT_SEEN", "confidence": "confirmed", "summary": "The job App\\Jobs\\Waiting timed out. No worker exit is shown.", "evidence": [{"source": "message", "line": 1, "text": "[2026-03-02 09:15:00] production.ERROR: App\\Jobs\\Waiting has timed out. {\"reason\":\"Ann Leeming cannot pay\"}"}], "program": null, "job": "App\\Jobs\\Waiting", "count": 1, "at": "2026-03-02 09:15:00", "over": false}], "programs": [], "program": null, "job": "App\\Jobs\\Waiting", "ends_at": "2026-03-02 09:15:00", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": "production", "manager": null, "start_command": null}, "said": {"owner": null, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "needs_owner", "kind": "cause", "missing": ["owner"], "overrule": null, "by_outsider": false}, "owner": null, "caveat": "", "scope": {"app": null, "environment": "production"}, "reporter": "sam", "words": ""}}',0,0,1.79874337152232265472e+09);
INSERT INTO "snapshots" VALUES('eed7e8d59fcd205a722ff54b','9b4156889387a1d66f1ef2d2',1.79874337166582798958e+09,'{"version": 2, "content": {"answer": {"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "pool": "up", "confidence": "likely", "summary": "The job App\\Jobs\\Open probably hit its 60 s timeout. Its worker then killed itself, as designed.", "pool_summary": "The pool is up as of 2026-03-02 09:15:11: 1 of 2 exited, back in 1 s.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Open ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Open ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: open-worker_00 (terminated by SIGKILL; not expected)"}, {"source": "message", "line": 10, "text": "open-worker:open-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 11, "text": "open-worker:open-worker_01   RUNNING   pid 4410, uptime 0:00:09"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": null, "worker_timeout": {"value": 60, "source": "message", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "terminated by SIGKILL", "source": "message", "typed": null, "fallback": false}}, "missing": ["job_timeout"], "warnings": [], "next_step": {"ask": "To show whether jobs wait, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "confidence": "likely", "summary": "The job App\\Jobs\\Open probably hit its 60 s timeout. Its worker then killed itself, as designed.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Open ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Open ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: open-worker_00 (terminated by SIGKILL; not expected)"}], "program": "open-worker", "job": "App\\Jobs\\Open", "count": 1, "at": "2026-03-02 09:15:01", "over": false}], "programs": [{"name": "open-worker", "role": "queue", "pool": "up", "summary": "1 of 2 exited, back in 1 s"}], "program": "open-worker", "job": "App\\Jobs\\Open", "ends_at": "2026-03-02 09:15:11", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "cause", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}',1,0,1.79874337171899151802e+09);
INSERT INTO "snapshots" VALUES('2f8c0dc51dddddec71e1b30e','c16039f7962b70e639c56de2',1.79874337187905097008e+09,'{"version": 2, "content": {"answer": {"verdict": "SUPERVISOR_GAVE_UP", "pool": "down", "confidence": "confirmed", "summary": "Supervisor gave up on out-worker: it kept exiting right after its start (exit status 1).", "pool_summary": "The pool is down: both workers have failed to start.", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: out-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: out-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "out-worker:out-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "out-worker:out-worker_01   FATAL     Exited too quickly (process log may have details)"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": {"value": "none", "source": "typed", "typed": null, "fallback": false}, "worker_timeout": {"value": 60, "source": "typed", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "exit status 1", "source": "message", "typed": null, "fallback": false}}, "missing": [], "warnings": [], "next_step": {"ask": "Paste the worker''s latest output, which should hold the error.", "command": "sudo supervisorctl tail -9000 out-worker:out-worker_00; sudo supervisorctl tail out-worker:out-worker_00 stderr", "is_collector": false}, "findings": [{"verdict": "SUPERVISOR_GAVE_UP", "confidence": "confirmed", "summary": "Supervisor gave up on out-worker: it kept exiting right after its start (exit status 1).", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: out-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: out-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "out-worker:out-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "out-worker:out-worker_01   FATAL     Exited too quickly (process log may have details)"}], "program": "out-worker", "job": null, "count": 2, "at": "2026-03-02 11:40:03", "over": false}], "programs": [{"name": "out-worker", "role": "queue", "pool": "down", "summary": "both workers have failed to start"}], "program": "out-worker", "job": null, "ends_at": "2026-03-02 11:40:03", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": "sudo supervisorctl start ''out-worker:*''"}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": "none", "worker_timeout": 60, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "outage", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}',1,0,1.79874337188385725021e+09);
INSERT INTO "snapshots" VALUES('cfc25985c175ef4d2ff11c89','4456d5384a63d985a8d71f33',1.79874337199839711189e+09,'{"version": 2, "content": {"answer": {"verdict": "SUPERVISOR_GAVE_UP", "pool": "down", "confidence": "confirmed", "summary": "Supervisor gave up on back-worker: it kept exiting right after its start (exit status 1).", "pool_summary": "The pool is down: both workers have failed to start.", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: back-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: back-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "back-worker:back-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "back-worker:back-worker_01   FATAL     Exited too quickly (process log may have details)"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": {"value": "none", "source": "typed", "typed": null, "fallback": false}, "worker_timeout": {"value": 60, "source": "typed", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "exit status 1", "source": "message", "typed": null, "fallback": false}}, "missing": [], "warnings": [], "next_step": {"ask": "Paste the worker''s latest output, which should hold the error.", "command": "sudo supervisorctl tail -9000 back-worker:back-worker_00; sudo supervisorctl tail back-worker:back-worker_00 stderr", "is_collector": false}, "findings": [{"verdict": "SUPERVISOR_GAVE_UP", "confidence": "confirmed", "summary": "Supervisor gave up on back-worker: it kept exiting right after its start (exit status 1).", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: back-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: back-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "back-worker:back-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "back-worker:back-worker_01   FATAL     Exited too quickly (process log may have details)"}], "program": "back-worker", "job": null, "count": 2, "at": "2026-03-02 11:40:03", "over": false}], "programs": [{"name": "back-worker", "role": "queue", "pool": "down", "summary": "both workers have failed to start"}], "program": "back-worker", "job": null, "ends_at": "2026-03-02 11:40:03", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": "sudo supervisorctl start ''back-worker:*''"}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": "none", "worker_timeout": 60, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "outage", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}',1,0,1.7987433720023958683e+09);
INSERT INTO "snapshots" VALUES('0077cc9c49d59bc66405dfce','4456d5384a63d985a8d71f33',1.79874337207182788849e+09,'{"version": 2, "content": {"answer": {"verdict": "SUPERVISOR_GAVE_UP", "pool": "up", "confidence": "confirmed", "summary": "Supervisor gave up on back-worker: it kept exiting right after its start (exit status 1). It has been started again since.", "pool_summary": "The pool is up as of 2026-03-02 15:15:11: 2 of 2 exited, running again.", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: back-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: back-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "back-worker:back-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "back-worker:back-worker_01   FATAL     Exited too quickly (process log may have details)"}, {"source": "message (2)", "line": 5, "text": "back-worker:back-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message (2)", "line": 6, "text": "back-worker:back-worker_01   RUNNING   pid 4410, uptime 0:00:09"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": {"value": "none", "source": "typed", "typed": null, "fallback": false}, "worker_timeout": {"value": 60, "source": "typed", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "exit status 1", "source": "message", "typed": null, "fallback": false}}, "missing": [], "warnings": [], "next_step": {"ask": "To show whether jobs wait, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "SUPERVISOR_GAVE_UP", "confidence": "confirmed", "summary": "Supervisor gave up on back-worker: it kept exiting right after its start (exit status 1). It has been started again since.", "evidence": [{"source": "message", "line": 4, "text": "2026-03-02 11:40:01,004 WARN exited: back-worker_01 (exit status 1; not expected)"}, {"source": "message", "line": 6, "text": "2026-03-02 11:40:03,010 INFO gave up: back-worker_01 entered FATAL state, too many start retries too quickly"}, {"source": "message", "line": 7, "text": "back-worker:back-worker_00   FATAL     Exited too quickly (process log may have details)"}, {"source": "message", "line": 8, "text": "back-worker:back-worker_01   FATAL     Exited too quickly (process log may have details)"}], "program": "back-worker", "job": null, "count": 2, "at": "2026-03-02 11:40:03", "over": true}], "programs": [{"name": "back-worker", "role": "queue", "pool": "up", "summary": "2 of 2 exited, running again"}], "program": "back-worker", "job": null, "ends_at": "2026-03-02 15:15:11", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": "none", "worker_timeout": 60, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "cause", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}',1,0,1.7987433720023958683e+09);
INSERT INTO "snapshots" VALUES('b36f56ec0bf34e056e227df7','51ea9f708a665c2042813970',1.79874337215666890144e+09,'{"version": 2, "content": {"answer": {"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "pool": "up", "confidence": "likely", "summary": "The job App\\Jobs\\Resolved probably hit its 60 s timeout. Its worker then killed itself, as designed.", "pool_summary": "The pool is up as of 2026-03-02 09:15:11: 1 of 2 exited, back in 1 s.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Resolved ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Resolved ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: done-worker_00 (terminated by SIGKILL; not expected)"}, {"source": "message", "line": 10, "text": "done-worker:done-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 11, "text": "done-worker:done-worker_01   RUNNING   pid 4410, uptime 0:00:09"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": null, "worker_timeout": {"value": 60, "source": "message", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "terminated by SIGKILL", "source": "message", "typed": null, "fallback": false}}, "missing": ["job_timeout"], "warnings": [], "next_step": {"ask": "To show whether jobs wait, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "confidence": "likely", "summary": "The job App\\Jobs\\Resolved probably hit its 60 s timeout. Its worker then killed itself, as designed.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Resolved ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Resolved ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: done-worker_00 (terminated by SIGKILL; not expected)"}], "program": "done-worker", "job": "App\\Jobs\\Resolved", "count": 1, "at": "2026-03-02 09:15:01", "over": false}], "programs": [{"name": "done-worker", "role": "queue", "pool": "up", "summary": "1 of 2 exited, back in 1 s"}], "program": "done-worker", "job": "App\\Jobs\\Resolved", "ends_at": "2026-03-02 09:15:11", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "cause", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}',1,0,1.79874337216125488281e+09);
INSERT INTO "snapshots" VALUES('8906fb65c690b4277b323065','51ea9f708a665c2042813970',1.79874337224169850349e+09,'{"version": 2, "content": {"answer": {"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "pool": "up", "confidence": "likely", "summary": "The job App\\Jobs\\Resolved probably hit its 60 s timeout. Its worker then killed itself, as designed.", "pool_summary": "The pool is up as of 2026-03-02 09:15:11: 1 of 2 exited, back in 1 s.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Resolved ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Resolved ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: done-worker_00 (terminated by SIGKILL; not expected)"}, {"source": "message", "line": 10, "text": "done-worker:done-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 11, "text": "done-worker:done-worker_01   RUNNING   pid 4410, uptime 0:00:09"}], "facts": {"owner": {"value": "dana", "source": "typed", "typed": null, "fallback": false}, "job_timeout": null, "worker_timeout": {"value": 60, "source": "message", "typed": null, "fallback": false}, "retry_after": null, "last_exit": {"value": "terminated by SIGKILL", "source": "message", "typed": null, "fallback": false}}, "missing": ["job_timeout"], "warnings": [], "next_step": {"ask": "To show whether jobs wait, run the collector (sudo sh collector.sh) in the app''s folder and send its output.", "command": "queue-triage collector > collector.sh", "is_collector": true}, "findings": [{"verdict": "JOB_TIMEOUT_THEN_DEFAULT_KILL", "confidence": "likely", "summary": "The job App\\Jobs\\Resolved probably hit its 60 s timeout. Its worker then killed itself, as designed.", "evidence": [{"source": "message", "line": 3, "text": "2026-03-02 09:14:00 App\\Jobs\\Resolved ........ RUNNING"}, {"source": "message", "line": 4, "text": "2026-03-02 09:15:00 App\\Jobs\\Resolved ........ 1m FAIL"}, {"source": "message", "line": 5, "text": "2026-03-02 09:15:01,118 WARN exited: done-worker_00 (terminated by SIGKILL; not expected)"}], "program": "done-worker", "job": "App\\Jobs\\Resolved", "count": 1, "at": "2026-03-02 09:15:01", "over": false}], "programs": [{"name": "done-worker", "role": "queue", "pool": "up", "summary": "1 of 2 exited, back in 1 s"}], "program": "done-worker", "job": "App\\Jobs\\Resolved", "ends_at": "2026-03-02 09:15:11", "laravel_version": null, "all_clear": false, "queues": [], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": {"name": "dana", "slack_id": null}, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "file", "kind": "cause", "missing": [], "overrule": null, "by_outsider": false}, "owner": {"name": "dana", "slack_id": null}, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}',1,0,1.79874337216125488281e+09);
INSERT INTO "snapshots" VALUES('6dc2dcc585bfb22d73dc2147','eb98c614d15209af65e09187',1.79874337233584594727e+09,'{"version": 2, "content": {"answer": {"verdict": "NO_WORKER_INCIDENT", "pool": "up", "confidence": "confirmed", "summary": "Nothing here shows a worker dying or a job failing.", "pool_summary": "The pool is up as of 2026-03-02 09:15:06: 2 of 2 running. No job is left waiting on database:default.", "evidence": [{"source": "message", "line": 2, "text": "2026-03-02 09:15:06 App\\Jobs\\SendReceipt ........ 412.07ms DONE"}, {"source": "message", "line": 3, "text": "fine-worker:fine-worker_00   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 4, "text": "fine-worker:fine-worker_01   RUNNING   pid 4410, uptime 0:00:09"}, {"source": "message", "line": 5, "text": "[database] default ........ [0] OK"}], "facts": {"owner": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null}, "missing": ["owner", "job_timeout", "worker_timeout", "last_exit"], "warnings": [], "next_step": null, "findings": [{"verdict": "NO_WORKER_INCIDENT", "confidence": "confirmed", "summary": "Nothing here shows a worker dying or a job failing.", "evidence": [{"source": "message", "line": 2, "text": "2026-03-02 09:15:06 App\\Jobs\\SendReceipt ........ 412.07ms DONE"}], "program": "fine-worker", "job": null, "count": 1, "at": "2026-03-02 09:15:06", "over": false}], "programs": [{"name": "fine-worker", "role": "queue", "pool": "up", "summary": "2 of 2 running"}], "program": "fine-worker", "job": null, "ends_at": "2026-03-02 09:15:06", "laravel_version": null, "all_clear": true, "queues": [{"name": "default", "connection": "database", "waiting": 0, "state": "empty"}], "looked_at": null, "app": null, "environment": null, "manager": "Supervisor", "start_command": null}, "said": {"owner": null, "volunteer": null, "job_timeout": null, "worker_timeout": null, "retry_after": null, "last_exit": null, "program": null, "app": null, "environment": null, "spoken_environment": null, "rejected": [], "claims_dead_pool": null, "reports_trouble": null, "wants_ticket": null, "wants_own_ticket": null, "overrule": null}, "decision": {"status": "no_ticket", "kind": null, "missing": ["owner"], "overrule": null, "by_outsider": false}, "owner": null, "caveat": "", "scope": {"app": null, "environment": null}, "reporter": "sam", "words": ""}}',0,0,1.79874337233922314644e+09);
CREATE TABLE ticket_lines (
	ticket_id VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	PRIMARY KEY (ticket_id, digest), 
	FOREIGN KEY(ticket_id) REFERENCES tickets (id)
);
INSERT INTO "ticket_lines" VALUES('fd3347aae79f755126887861','cb8669e89bbf2916');
INSERT INTO "ticket_lines" VALUES('fd3347aae79f755126887861','181f8dd95d67e68b');
INSERT INTO "ticket_lines" VALUES('fd3347aae79f755126887861','94caf9d16a38aad0');
INSERT INTO "ticket_lines" VALUES('b98e84779cb6c4d53aa11c24','c6a76493a2c5ab58');
INSERT INTO "ticket_lines" VALUES('b98e84779cb6c4d53aa11c24','8114c6a632f1cde0');
INSERT INTO "ticket_lines" VALUES('d2f39d02a2da3f97aed43d4e','3eded0c987567a5b');
INSERT INTO "ticket_lines" VALUES('d2f39d02a2da3f97aed43d4e','a4857a5465924e5f');
INSERT INTO "ticket_lines" VALUES('8e29de95a779bfab71ca83cc','f719b8baa4a12668');
INSERT INTO "ticket_lines" VALUES('8e29de95a779bfab71ca83cc','38639ba0801a84a9');
INSERT INTO "ticket_lines" VALUES('8e29de95a779bfab71ca83cc','6d23756c5faf9da1');
CREATE TABLE ticket_origins (
	ticket_id VARCHAR NOT NULL, 
	origin VARCHAR NOT NULL, 
	case_id VARCHAR NOT NULL, 
	reports INTEGER NOT NULL, 
	first_seen DOUBLE NOT NULL, 
	last_seen DOUBLE NOT NULL, 
	PRIMARY KEY (ticket_id, origin), 
	FOREIGN KEY(ticket_id) REFERENCES tickets (id)
);
INSERT INTO "ticket_origins" VALUES('fd3347aae79f755126887861','C1','9b4156889387a1d66f1ef2d2',1,1.79874337171899151802e+09,1.79874337175533699989e+09);
INSERT INTO "ticket_origins" VALUES('b98e84779cb6c4d53aa11c24','C1','c16039f7962b70e639c56de2',1,1.79874337188385725021e+09,1.79874337190475511551e+09);
INSERT INTO "ticket_origins" VALUES('d2f39d02a2da3f97aed43d4e','C1','4456d5384a63d985a8d71f33',1,1.7987433720023958683e+09,1.79874337202150511742e+09);
INSERT INTO "ticket_origins" VALUES('8e29de95a779bfab71ca83cc','C1','51ea9f708a665c2042813970',1,1.79874337216125488281e+09,1.79874337217949318886e+09);
CREATE TABLE ticket_steps (
	id INTEGER NOT NULL, 
	ticket_id VARCHAR NOT NULL, 
	detail VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	marker VARCHAR NOT NULL, 
	action VARCHAR(20) NOT NULL, 
	state VARCHAR(20) NOT NULL, 
	quiet_seconds DOUBLE NOT NULL, 
	case_id VARCHAR, 
	template VARCHAR, 
	snapshot_id VARCHAR, 
	before_id VARCHAR, 
	evidence_at VARCHAR, 
	problem VARCHAR, 
	sent_at DOUBLE, 
	looked_at DOUBLE, 
	PRIMARY KEY (id), 
	FOREIGN KEY(ticket_id) REFERENCES tickets (id), 
	FOREIGN KEY(case_id) REFERENCES cases (id)
);
INSERT INTO "ticket_steps" VALUES(1,'fd3347aae79f755126887861','','','20a5547b30c3e2ba3f1d85ec','create','done',0.0,'9b4156889387a1d66f1ef2d2','ticket','eed7e8d59fcd205a722ff54b',NULL,'2026-03-02 09:15:01',NULL,1.79874337180877041817e+09,NULL);
INSERT INTO "ticket_steps" VALUES(2,'b98e84779cb6c4d53aa11c24','','','b7911c83c936fc308e5eb018','create','done',0.0,'c16039f7962b70e639c56de2','ticket','2f8c0dc51dddddec71e1b30e',NULL,'2026-03-02 11:40:03',NULL,1.79874337196121907234e+09,NULL);
INSERT INTO "ticket_steps" VALUES(3,'d2f39d02a2da3f97aed43d4e','','','f19e71b512c9ea034f6b8242','create','done',0.0,'4456d5384a63d985a8d71f33','ticket','cfc25985c175ef4d2ff11c89',NULL,'2026-03-02 11:40:03',NULL,1.79874337203655767441e+09,NULL);
INSERT INTO "ticket_steps" VALUES(4,'d2f39d02a2da3f97aed43d4e','3 h 35 min','','11372af98a57bc5b99f38a69','comment','done',0.0,'4456d5384a63d985a8d71f33','recovered','0077cc9c49d59bc66405dfce',NULL,NULL,NULL,1.79874337211960196495e+09,NULL);
INSERT INTO "ticket_steps" VALUES(5,'8e29de95a779bfab71ca83cc','','','aededd2f172e68af21a1731d','create','done',0.0,'51ea9f708a665c2042813970','ticket','b36f56ec0bf34e056e227df7',NULL,'2026-03-02 09:15:01',NULL,1.79874337219496750832e+09,NULL);
INSERT INTO "ticket_steps" VALUES(6,'8e29de95a779bfab71ca83cc','sam','','bbacf330458fbfa6992ad78b','comment','done',0.0,'51ea9f708a665c2042813970','resolved','8906fb65c690b4277b323065',NULL,NULL,NULL,1.79874337228765726089e+09,NULL);
CREATE TABLE tickets (
	id VARCHAR NOT NULL, 
	title VARCHAR NOT NULL, 
	state VARCHAR(20) NOT NULL, 
	pool VARCHAR(20) NOT NULL, 
	reported_at DOUBLE NOT NULL, 
	moved_at DOUBLE NOT NULL, 
	target VARCHAR, 
	lead_id VARCHAR, 
	sent_title VARCHAR, 
	incident VARCHAR, 
	app VARCHAR, 
	environment VARCHAR, 
	"key" VARCHAR, 
	url VARCHAR, 
	follows_id VARCHAR, 
	assignee VARCHAR, 
	out_at VARCHAR, 
	heard_at VARCHAR, 
	ended_by VARCHAR, 
	out_since DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "tickets" VALUES('fd3347aae79f755126887861','Job timeout: App\Jobs\Open','open','up',1.79874337175533699989e+09,0.0,'github:TRACKER_ADDRESS/acme/shop','eed7e8d59fcd205a722ff54b','49605e2d4a90940b86bce2972c6b2c8ec5b050be911d73d121171d6a66c3d5cf','SHA256(github:TRACKER_ADDRESS/acme/shop timeout job App\Jobs\Open)',NULL,NULL,'1','http://TRACKER_ADDRESS/acme/shop/issues/1',NULL,NULL,NULL,'2026-03-02 09:15:01',NULL,NULL);
INSERT INTO "tickets" VALUES('b98e84779cb6c4d53aa11c24','Queue outage, pool down: out-worker (Process manager gave up)','open','down',1.79874337190475511551e+09,0.0,'github:TRACKER_ADDRESS/acme/shop','2f8c0dc51dddddec71e1b30e','89970f7a8b3ed1b3d2f7adc898397422890d0794f451629ecb387ea483bac090','SHA256(github:TRACKER_ADDRESS/acme/shop outage out-worker)',NULL,NULL,'2','http://TRACKER_ADDRESS/acme/shop/issues/2',NULL,NULL,'2026-03-02 11:40:03','2026-03-02 11:40:03',NULL,1.79874337187905097008e+09);
INSERT INTO "tickets" VALUES('d2f39d02a2da3f97aed43d4e','Queue outage, pool down: back-worker (Process manager gave up)','recovered','up',1.79874337202150511742e+09,1.79874337209335756302e+09,'github:TRACKER_ADDRESS/acme/shop','cfc25985c175ef4d2ff11c89','644625922d0d1f081b03641801259a0e6316722ee57d3cc16b92fdfe5fde4359','SHA256(github:TRACKER_ADDRESS/acme/shop outage back-worker)',NULL,NULL,'3','http://TRACKER_ADDRESS/acme/shop/issues/3',NULL,NULL,NULL,'2026-03-02 11:40:03',NULL,NULL);
INSERT INTO "tickets" VALUES('8e29de95a779bfab71ca83cc','Job timeout: App\Jobs\Resolved','resolved','up',1.79874337217949318886e+09,1.79874337225613832474e+09,'github:TRACKER_ADDRESS/acme/shop','b36f56ec0bf34e056e227df7','cf4232e55f40727f8426feefbbe6880e202ef36f4c8e71b6bf0634c97d9b80dd','SHA256(github:TRACKER_ADDRESS/acme/shop timeout job App\Jobs\Resolved)',NULL,NULL,'4','http://TRACKER_ADDRESS/acme/shop/issues/4',NULL,NULL,NULL,'2026-03-02 09:15:01','sam',NULL);
CREATE INDEX ix_outbox_due_at ON outbox (due_at);
CREATE INDEX ix_tickets_incident ON tickets (incident);
CREATE INDEX ix_tickets_key ON tickets ("key");
CREATE INDEX ix_ticket_origins_origin ON ticket_origins (origin);
CREATE INDEX ix_cases_ticket ON cases (ticket_id, reported_at);
CREATE INDEX ix_cases_state ON cases (state, updated_at);
CREATE INDEX ix_reports_key ON reports ("key");
CREATE INDEX ix_evidence_case_id ON evidence (case_id);
CREATE INDEX ix_evidence_report_id ON evidence (report_id);
CREATE INDEX ix_evidence_file_id ON evidence (file_id);
CREATE INDEX ix_evidence_saved_at ON evidence (saved_at);
CREATE INDEX ix_snapshots_case_id ON snapshots (case_id);
CREATE INDEX ix_snapshots_oldest_text_at ON snapshots (oldest_text_at);
CREATE INDEX ix_ticket_steps_ticket_id ON ticket_steps (ticket_id);
CREATE INDEX ix_ticket_steps_snapshot_id ON ticket_steps (snapshot_id);
CREATE INDEX ix_slack_threads_started_by ON slack_threads (started_by);
CREATE INDEX ix_slack_threads_alert_key ON slack_threads (alert_key);
COMMIT;
