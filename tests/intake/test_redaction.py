import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.intake import clean_text, redact

SECRET = "Zq7vTn4xKp"
LONG = "Zq7vTn4xKp" * 4
PAYLOAD = json.dumps(
    {
        "uuid": "0b1c",
        "displayName": "App\\Jobs\\SendInvoice",
        "timeout": 120,
        "data": {
            "commandName": "App\\Jobs\\SendInvoice",
            "command": 'O:20:"App\\Jobs\\SendInvoice":2:{s:4:"iban";s:10:"§";s:2:"id";i:7;}',
        },
    },
    separators=(",", ":"),
    ensure_ascii=False,
)

# § stands for the secret, and ¶ for a long one.
LEAKS = r"""
127.0.0.1:6379> config get requirepass⏎1) "requirepass"⏎2) "§"
127.0.0.1:6379> ACL SETUSER app on >§ >§ ~* +@all
> $_ENV['DB_PASSWORD']⏎= "§"
&#34;password&#34;:&#34;§&#34;
"POST /login" 500 "{\x22password\x22:\x22§\x22}"
[password:protected] => §
[token:App\Services\Crm:private] => §
["password":"App\Crm":private]=>⏎  string(10) "§"
[2026-03-04 10:00:00] production.ERROR: Boom {⏎    "customer": "§",⏎    "ship": {⏎        "to": "§"⏎    }⏎}
DB_PASSWORD=§
DB_PASSWORD="two words §"
DB_PASSWORD='it is §'
DB_PASSWORD=two words §
DB_PASSWORD = §
*DB_PASSWORD*: §
*Password:* §
**Password:** §
_Password:_ §
`REDIS_PASSWORD`=§
`REDIS_PASSWORD`: `§`
DB_PASSWORD=$§
DB_PASSWORD=a#b;c,d&e§
DB_PASSWORD=(§)
DB_PASSWORD=ab"§
DB_PASSWORD="ab\"§"
DB_PASSWORD="§
DB_PASSWORD==§
# DB_PASSWORD=§
export AWS_SECRET_ACCESS_KEY=§
AWS_ACCESS_KEY_ID=§
PGPASSWORD=§ psql -h db
MYSQL_PWD=§
DB_PASS=§
STRIPE_SECRET=§
PUSHER_APP_KEY=§
APP_PREVIOUS_KEYS=§,§
TOKEN_FOR_CI=§
API_KEY_2=§
HASHIDS_SALT=§
SENTRY_LARAVEL_DSN=https://§@o1.ingest.example.io/2
LOG_SLACK_WEBHOOK_URL=https://chat.example.com/§
COMPOSER_AUTH={"http-basic":{"nova":{"password":"§"}}}
ENV DB_PASSWORD §
Environment="DB_PASSWORD=§" "APP_ENV=production"
environment=APP_ENV="production",DB_PASSWORD="§",HOME="/srv"
environment=DB_PASSWORD=§,HOME=/srv
env[DB_PASSWORD] = §
$env:DB_PASSWORD = "§"
      - DB_PASSWORD=§
      "DB_PASSWORD=§",
      DB_PASSWORD: §
      password: §
      password: two words §
      password: "§"
      redis-password: §
      DB_PASSWORD:      §
- name: DB_PASSWORD⏎  value: §
- name: "DB_PASSWORD"⏎  value: "§"
{"name": "DB_PASSWORD", "value": "§"}
password: |⏎  §⏎  §
<env name="DB_PASSWORD" value="§"/>
<password>§</password>
'password' => '§',
'password' => env('DB_PASSWORD', '§'),
'password' => env('ODD_NAME', '§'),
'password' => env('A', env('B', '§')),
'password' =>⏎    '§',
'dsn' => env('MAIL_SECRET', "§"),
'previous_keys' => ['§', '§'],
'password' => Hash::make('§'),
define('DB_PASSWORD', '§');
$apiKey = '§';
$_ENV['DB_PASSWORD'] = '§';
config(['services.stripe.secret' => '§']);
[password] => §
["password"]=>⏎  string(10) "§"
  password .................................. §
| DB_PASSWORD | § |
{"password":"§","user":"dana"}
{"accessToken": "§"}
{"client_secret":"§"}
{"pin_token":§}
{"headers":{"x-api-key":["§"]}}
{"body":"{\"password\":\"§\"}"}
{"body":"{\\\"api_token\\\":\\\"§\\\"}"}
{"env":"APP_ENV=local\nDB_PASSWORD=§\nX=1"}
{"env":"APP_ENV=local\npassword=§"}
php artisan deploy --password=§
php artisan deploy --api-token §
php artisan deploy --password plainword§
'artisan' 'sync' '--token' '§'
mysql -u forge -p§ shop
mysqldump -u forge -p'§' shop
redis-cli -h cache -a § ping
curl -u dana:§ https://example.com
sshpass -p § ssh host
docker login -u dana -p § registry
requirepass §
DATABASE_URL=mysql://forge:§@db:3306/shop
redis://:§@cache:6379
postgres://forge:a@b/§@db/shop
postgres://forge:123§@db/shop
"amqp:\/\/guest:§@mq"
https://§@github.com/acme/shop.git
mysql:host=db;password=§;dbname=shop
GET https://api.example.com/v1?api_key=§&page=2
https://example.com/x?a=1&signature=§
https://bucket.example.com/x?X-Amz-Signature=§
redirect=%2Flogin%3Ftoken%3D§
https://hooks.slack.com/services/T01/B02/§
https://api.telegram.org/bot123:§/sendMessage
#0 /srv/Connector.php(70): PDO->__construct('mysql:host=db;p...', 'forge', '§', Array)
#1 /srv/Connector.php(46): Illuminate\\Database\\Connector->createPdoConnection('mysql:...', 'forge', '§', Array)
#2 [internal function]: App\Services\Crm->login(Object(App\User), '§')
  1   PDO::__construct("mysql:host=db", "forge", "§", [])
Redis->auth('§')
Http::withBasicAuth('dana', '§')
Authorization: Bearer §
Authorization: Basic §==
> authorization: §
curl -H "Authorization: Token §" https://example.com
'Authorization' => 'Bearer §',
sent Bearer § to the API
X-API-Key: §
X-CSRF-TOKEN: §
Cookie: theme=dark; shop_session=§; other=§
Set-Cookie: remember_web=§; path=/
{"cookie":["a=§"]}
rotated base64:¶= today
using ghp_¶
using github_pat_11AAAAAAA0aaaaaaaaaaaa_¶
using xoxb-1234567890-1234567890-¶
using xapp-1-A012345-123456-¶
Invalid API Key provided: sk_live_¶
using sk-proj-¶
using glpat-¶
using eyJhbGciOiJIUzI1NiJ9.¶.¶
using AIza¶
using 17|¶
hash $2y$12$¶
-----BEGIN RSA PRIVATE KEY-----⏎¶⏎¶⏎§==⏎-----END RSA PRIVATE KEY-----
-----BEGIN OPENSSH PRIVATE KEY-----⏎¶⏎¶
{"pem":"-----BEGIN PRIVATE KEY-----\n¶\n¶\n-----END PRIVATE KEY-----\n"}
mail to §@example.com bounced
mail to dana.§+x@mail.example.co.uk: 550
?email=§%40example.com
(Connection: mysql, SQL: insert into `users` (`name`, `iban`) values (Dana, §)) {"exception":"x"}
(SQL: update `users` set `note` = fine (really) §, `a` = 1 where `id` = 7)
(SQL: select * from "users" where "phone" = § limit 1) at /srv/Connection.php:825
(SQL: insert into `notes` (`body`) values (first row⏎second § row))
  (SQL: insert into `notes` (`body`) values (first (row)  ⏎  second § row))
SQLSTATE[23000]: 1062 Duplicate entry '§' for key 'users_phone_unique'
DETAIL:  Key (phone)=(§) already exists.
INSERT INTO users (name, iban) VALUES ('O''Neil', '§');
select * from users where phone = '§'
CREATE USER forge IDENTIFIED BY '§';
{"sql":"select * from users where phone = ?","bindings":["§"]}
a:1:{s:4:"iban";s:10:"§";}
O:8:"App\User":1:{s:4:"note";s:20:"say "hi"; §";}
O:8:"App\User":1:{s:4:"note";s:99:"cut short §
{"job":"App\\Handler@fire","data":{"customer":{"iban":"§"}}}
production.INFO: Handling {"payload":{"iban":"§"}}
DB_PASSW0RD=§
DB PASSWORD=§
DBPASSWORD=§
DB_PASSWORD §
DB_PAsSWoRD=§
DB_PA5SWORD=§
APP KEY= §
API_T0KEN=§
STRIPE_5ECRET=§
'password' = '§',
password' '§',
DB_PASSWORD=⏎§
AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMIK7MDENGbPxRfiCY⏎§
APP_KEY=base64:Zm9vYmFyYmF6cXV4MTIzNDU2Nzg5MGFiY⏎§=
MAIL_PASSWORD="the first half and⏎then §"
the db password is § if you need it
Login failed, password: § (from the form)
1,"{""api_key"":""§"",""page"":2}"
1,"DB_PASSWORD=""two words §"" X=1"
command: 'DB_PASSWORD=''two words §'' php artisan queue:work'
config: '[''password'' => ''§'', ''timeout'' => 60]'
1,"{""body"":""{\""token\"":\""§\""}""}"
{&quot;password&quot;:&quot;§&quot;}
&#039;secret&#039; =&gt; &#039;§&#039;
?q=%7B%22token%22%3A%22§%22%7D
  connections ⇁ sqs ⇁ secret ........................ §
  connections ⇁ sqs ⇁ key . §
  sqs ⇁ token ............. two words §
  secret ............................. §
"redis-server",⏎  "--requirepass",⏎  "§"
- redis-server⏎- --requirepass⏎- §
["redis-server", "--requirepass", "two words §"]
"--api-token",⏎  "§",
- --password⏎- §
"Test": ["CMD","redis-cli","-a","§","ping"]
"CMD",⏎  "redis-cli",⏎  "-a",⏎  "§",⏎  "ping"
{"cmd":"[\"redis-cli\",\"-a\",\"§\"]"}
["mysqladmin", "ping", "-p§"]
1) "requirepass"⏎2) "§"
127.0.0.1:6379> AUTH §
127.0.0.1:6379> auth default §
redis-cli -h cache auth §
1773500405.120 [0 10.0.0.5:41234] "AUTH" "default" "§"
ERR unknown command `AUTH`, with args beginning with: `§`,
> config('database.redis.default.password')⏎= "§"
>>> env("DB_PASSWORD");⏎=> "§"
> config('services.ses.secret')⏎⏎= "§"
$ echo $DB_PASSWORD⏎§
$ php artisan tinker --execute="echo config('app.key');"⏎§
curl -H "authorization: §" https://example.com
{"authorization":["§"]}
Authorization: ApiKey §
sent authorization: plain §
Login failed with password=two more § for dana
Password: two §
Mar 04 10:00:00 web1 php[7]: DB_PASSWORD=two words §
redis://:two §@cache:6379
POST https://deploy.example.com/hooks/run/§§ returned 500
POST https:\/\/deploy.example.com\/d\/§§\/go
it answered ¶ again
it answered ¶~~~~again
it answered wJalrXUtnFEMI/K7MDENG/§bPxRfiCY
[2026-03-14 10:00:00] production.ERROR: Declined {"ship_to":{"street":"12 §"},"tags":["a","§"]} []
[2026-03-14 10:00:00] production.INFO: Shipped ["Dana","§"]
[2026-03-14 10:00:00] production.INFO: Shipped {"address":"1 Main St⏎§ 12"}
[2026-03-14 10:00:00] production.INFO: Shipped {"message":"Hello §","address":"cut short §
[2026-03-14 10:00:00] production.ERROR: Boom {"exception":"[object] (E(code: 0): Boom)⏎#0 {main}⏎","who":"§"}
[2026-03-14 10:00:00] production.ERROR: Boom {"exception":"[object] (E(code: 0): Boom)⏎#0 {main}⏎"} {"who":"§"}
7,"[2026-03-14 10:00:00] production.INFO: Shipped {""who"":""§""}"
{"message":"Shipped","context":{"who":"§"},"level_name":"INFO","extra":{"ip":"§"}}
"context": {⏎    "who": "§"⏎}
[2026-03-14 10:00:00] production.INFO: Imported [["Dana","§"],["Lee","x"]]
[2026-03-14 10:00:00] production.INFO: Imported [[1,null,true],[2,"§"]] []
[2026-03-14 10:00:00] production.INFO: Signed in {"user":"CORP\\§"}
[2026-03-14 10:00:00] production.INFO: Refund {"reason":"§ cannot pay"}
[2026-03-14 10:00:00] production.INFO: Sent {"message":"Sherlock §, your order failed"}
[2026-03-14 10:00:00] production.ERROR: Sync failed {"error":"The login of § timed out"}
[2026-03-14 10:00:00] production.ERROR: Import failed⏎in row 7 {"who":"§"}
[2026-03-14 10:00:00] production.ERROR: Import failed⏎⏎Exit Code: 1⏎ {"who":"§"} []
[2026-03-14 10:00:00] production.ERROR: Import failed⏎in row 7 ["Dana","§"]
1064 You have an error in your SQL syntax; check the manual for the right syntax to use near 'Neil', '§')' at line 1
the right syntax to use near 'a⏎§)' at line 2
the right syntax to use near '§, cut short
1292 Truncated incorrect DOUBLE value: 'James' §' (Connection: mysql, SQL: select 1)
1366 Incorrect string value: '§' for column 'name' at row 1
Cannot insert duplicate key in object 'dbo.users'. The duplicate key value is (7, §). (Connection: sqlsrv)
String or binary data would be truncated in table 'users', column 'name'. Truncated value: '§'.
Conversion failed when converting the nvarchar value '§' to data type int.
ERROR:  syntax error at or near "§"
ERROR:  date/time field value out of range: "§"
(Connection: mysql, SQL: select count(*) as aggregate from `users` where `phone` = §)
(Connection: mysql, SQL: select exists(select * from `users` where `phone` = §) as `exists`)
Client error: `POST https://api.example.com/a` resulted in a `422 Unprocessable` response:⏎{"name":"§"}
resulted in a `422 Unprocessable` response:⏎{"errors":{"name":["§ is taken"]},"to":"12 § (truncated...)
resulted in a `400 Bad Request` response:⏎{⏎  "error": {⏎    "message": "No such customer: §"⏎  }⏎}
resulted in a `400 Bad Request` response:⏎<?xml version="1.0"?>⏎<Error><Message>§</Message> (truncated...)
resulted in a `400 Bad Request` response:⏎Unknown customer §
HTTP request returned status code 422:⏎[{"name":"§"}]
HTTP request returned status code 422: {"name": "§"}
HTTP request returned status code 422:⏎HTTP/1.1 422 Unprocessable⏎Server: nginx⏎⏎{"name":"§"}
{"exception":"[object] (E(code: 0): HTTP request returned status code 422:⏎{\"name\":\"§\"}⏎ at /a.php:3)
{"message":"HTTP request returned status code 422:\n{\n  \"name\": \"§\"\n}\n","level":400}
The command "zip -P § /tmp/a.zip /tmp/a" failed.
The process "'7z' 'a' '-p§' 'a.7z'" exceeded the timeout of 60 seconds.
The command "'/usr/bin/php' 'artisan' 'user:add' '§'" failed.
(ProcessFailedException(code: 0): The command \"gpg \"§\" a.txt\" failed.
The command "PIN=§ unlock" failed.
The command "unzip -P § cut short
> AUTH PLAIN §==
Failed to authenticate: "AUTH XOAUTH2 §" was refused
GET https://api.example.com/login?u=dana&p=§ timed out
callback&p=x&code=§
posted p=§&code=x
for https:\/\/api.example.com\/?q=a\/§&amp;n=§
""".strip().splitlines()

EVIDENCE = r"""
QUEUE_WORK_OWNER=dana
JOB_TIMEOUT=120
SUPERVISOR_LAST_EXIT=terminated by SIGKILL
TOKEN_QUEUE_RETRY_AFTER=90
PASSWORD_RESET_TIMEOUT=60
REDIS_PASSWORD=null
REDIS_PASSWORD=⏎JOB_TIMEOUT=120
REDIS_PASSWORD=⏎Killed
REDIS_PASSWORD=⏎REDIS_PORT=
DB_PASSWORD=${DB_PASSWORD}
'retry_after' => env('REDIS_QUEUE_RETRY_AFTER', 90),
'password' => env('REDIS_PASSWORD'),
'password' => env('REDIS_PASSWORD', null),
'tokens' => ['connection' => 'redis', 'timeout' => 300],
'auth' => [⏎    'retry_after' => 90,⏎],
'queue' => ['tokens', 'passwords'],
$token = $this->token;
command=php artisan queue:work redis --queue=tokens,password-resets --timeout=60
php artisan queue:work --queue tokens --timeout 60
php artisan queue:work auth --timeout=60
php artisan key:generate && php artisan auth:clear-resets && php artisan passport:keys
[program:token-refresh]
[program:password]
refresh-token:refresh-token_00   RUNNING   pid 4121, uptime 0:10:02
password-reset:password-reset_00 FATAL     Exited too quickly (process log may have details)
reset-password                   STOPPED   Not started
SYNC_TOKENS                      RUNNING   pid 1, uptime 0:00:01
SYNC_TOKENS:SYNC_TOKENS_00       RUNNING   pid 1, uptime 0:00:01
refresh-token: ERROR (spawn error)
tokens:tokens_00: started
2026-03-04 10:00:00,120 WARN exited: reset-password (terminated by SIGKILL; not expected)
2026-03-04 10:00:00,120 INFO gave up: reset-password entered FATAL state, too many start retries too quickly
2026-03-04 10:00:00,120 INFO spawned: 'api-key' with pid 7
2026-03-04 10:00:00,120 WARN killing 'reset-password' (4121) with SIGKILL
2026-03-04 10:00:00,120 INFO spawned: 'key-rotation-production-worker_00' with pid 7
reset-password  | 2026-03-04 10:00:00 App\Jobs\Send .... RUNNING
reset-password  | [2026-03-04 10:00:00][7] Processing: App\Jobs\Send
reset-password  | PHP Fatal error:  Allowed memory size of 134217728 bytes exhausted
reset-password exited with code 137
reset-password-1   0/1   CrashLoopBackOff   4   2m
Mar 04 10:00:00 web1 tokens: PHP Fatal error:  Allowed memory size of 1 bytes exhausted
Mar 04 10:00:00 web1 systemd[1]: reset-password.service: Main process exited, code=killed, status=9/KILL
Mar 04 10:00:00 web1 systemd[1]: worker@1.service: Failed with result 'signal'.
2026-03-04T10:00:00+00:00 heroku[tokens.1]: Process exited with status 137
  2026-03-04 10:00:00 App\Jobs\RefreshToken ........ 6s FAIL
  2026-03-04 10:00:00 App\Auth\ResetPassword 7 redis tokens ........ RUNNING
  2026-03-04 10:00:00 ResetPassword ........ RUNNING
  2026-03-04 10:00:00 App\Jobs\Send 7 redis reset-password ........ 1m 30s FAIL
[2026-03-04 10:00:00][7] Processing: App\Jobs\RotateApiKey
Illuminate\Session\TokenMismatchException: CSRF token mismatch.
App\Exceptions\InvalidToken: Connection refused
App\Jobs\SendPassword has timed out.
RuntimeException: Secrets store unreachable
Could not refresh token: cURL error 28: Operation timed out after 30001 milliseconds
Could not read secret: SQLSTATE[HY000] [2002] Connection refused
Could not read secret: RedisException: Connection refused
SQLSTATE[HY000] [1045] Access denied for user 'forge'@'10.0.0.5' (using password: YES)
FATAL:  password authentication failed for user "shop"
No application encryption key has been specified. APP_KEY is missing
(Connection: mysql, SQL: select count(*) from `jobs`)
Illuminate\Queue\CallQueuedHandler@call App\Jobs\Send@handle
root@host1:~# supervisorctl status
forge@web1.example.com:~/shop$ php artisan queue:work
[root@ip-10-0-0-1.ec2.internal shop]# ps aux
sudo: forge : TTY=pts/0 ; PWD=/srv/shop ; COMMAND=/usr/bin/supervisorctl
http://localhost:9001 refused connection
unix:///var/run/supervisor.sock no such file
stopsignal=TERM
Stopping with signal: SIGKILL
#3 /srv/Worker.php(333): Illuminate\\Queue\\Worker->daemon('redis', 'default', Object(WorkerOptions))
{"level":"info","job":"App\\Jobs\\RefreshToken","queue":"tokens","status":"failed","attempts":1}
the monkey: business as usual, and the compass=north
key point: the pool is dead
NOAUTH Authentication required.
ERR AUTH <password> called without any password configured for the default user.
`AUTH` failed: WRONGPASS invalid username-password pair [tcp://127.0.0.1:6379]
php artisan queue:work auth
  [redis] tokens ................................ [0] OK
  connections ⇁ sqs ⇁ secret ................... null
  connections ⇁ redis ⇁ retry_after .............. 90
[2026-03-04 10:00:00][k3XbW9qLz0TfYv7RmA2cN8dHs5JpE1uG] Processing: App\Jobs\Send
  2026-03-04 10:00:00 App\Jobs\Send k3XbW9qLz0TfYv7RmA2cN8dHs5JpE1uG redis default ... RUNNING
  2026-03-04 10:00:00 Send k3XbW9qLz0TfYv7RmA2cN8dHs5JpE1uG ... 6s FAIL
{"level":"info","id":"k3XbW9qLz0TfYv7RmA2cN8dHs5JpE1uG","uuid":"9b2f6c1e-7a4d-4e8b-b3f1-5c0d2a9e7f64"}
shop-queue-worker-7d9f8b6c5d-x2k9p   0/1   OOMKilled   4   2m
oom_memcg=/docker/3f9a1c7e5b2d4f6a8c0e1b3d5f7a9c2e4b6d8f0a1c3e5b7d9f2a4c6e8b0d1f3a,task=php
docker-3f9a1c7e5b2d4f6a8c0e1b3d5f7a9c2e4b6d8f0a1c3e5b7d9f2a4c6e8b0d1f3a.scope: Deactivated successfully.
Container ID:  containerd://3f9a1c7e5b2d4f6a8c0e1b3d5f7a9c2e4b6d8f0a1c3e5b7d9f2a4c6e8b0d1f3a
require(/srv/releases/3f9a1c7e5b2d4f6a8c0e1b3d5f7a9c2e4b6d8f0a/vendor/autoload.php): Failed to open stream
ip-172-31-22-104ec2internal-Xy7Q:supervisor-1
App\Jobs\SyncS3ObjectsToEC2InstancesV2Job App\Jobs\ExportB2BOrdersToSAPViaSFTP getTimestampOfLastQueueRestart
https://sqs.eu-west-1.amazonaws.com/123456789012/shop-production-default
1773500405120 1773500405120000 Allowed memory size of 4294967296 bytes, 2026-03-04 10:00:00 +0100 4121 1234
www-data 4121 0.0 1.2 312456 45120 ?  S  10:00  0:01 php artisan queue:work
[2026-03-04 10:00:00] local.WARNING: Slow job {"job":"App\\Jobs\\Send","queue":"mail","duration_ms":3009,"timeout":60}
[2026-03-04 10:00:00] production.ERROR: Sync failed {"error":"cURL error 28: Operation timed out","retry":true}
{"message":"Boom","context":{"exception":{"class":"E","message":"Boom","code":0,"file":"/srv/Job.php:3"}},"extra":{}}
[2026-03-04 10:00:00] production.ERROR: Job failed {"error":"Class \"App\\Jobs\\X\" does not exist"}
[2026-03-04 10:00:00] production.ERROR: Job failed {"message":"App\\Jobs\\X has timed out."}
[2026-03-04 10:00:00] production.ERROR: Job failed {"reason":"Connection refused [tcp://127.0.0.1:6379]"}
[2026-03-04 10:00:00] production.CRITICAL: Job timed out {"timeout":60,"app":"Acme Shop","environment":"staging"}
[2026-03-04 10:00:00] production.ERROR: Boom⏎worker-1  | {"level":"info","message":"Started"}
[2026-03-04 10:00:00] production.ERROR: Boom⏎    command: ["php", "artisan", "queue:work"]
[2026-03-04 10:00:00] production.ERROR: Boom⏎    "Cmd": ["php","artisan","queue:work"],
[2026-03-04 10:00:00] production.ERROR: Boom⏎    "State": {⏎        "Status": "exited"⏎    }
worker-9e107d9d372bb6826bd81d3542a419d6:worker-9e107d9d372bb6826bd81d3542a419d6_00   FATAL   Exited too quickly
2026-03-04 10:00:00,120 WARN exited: worker-9e107d9d372bb6826bd81d3542a419d6_00 (exit status 255; not expected)
2026-03-04 10:00:00,120 INFO gave up: shop-9e107d9d372bb6826bd81d3542a419d6 entered FATAL state
shop-9e107d9d372bb6826bd81d3542a419d6:shop-9e107d9d372bb6826bd81d3542a419d6_00   FATAL   Exited too quickly
resulted in a `429 Too Many Requests` response:⏎{"error":{"code":"rate_limit","message":"Too many requests"}}
resulted in a `500 Oops` response:⏎[2026-03-04 10:00:00] production.ERROR: App\Jobs\Send has timed out.
resulted in a `500 Oops` response:⏎  2026-03-04 10:00:00 App\Jobs\Send ... 6s FAIL
The process "'/usr/bin/php' 'artisan' 'queue:work' '--once' '--tries=1'" exceeded the timeout of 60 seconds.
The command "horizon:work" does not exist.
250-AUTH PLAIN LOGIN
GET /horizon/api/jobs?queue=mail&page=2
cd /srv/app&&APP_ENV=production php artisan queue:work 2>&1
""".strip().splitlines()


def spelled(sample):
    return sample.replace("⏎", "\n").replace("§", SECRET).replace("¶", LONG)


@pytest.mark.parametrize("prefix", ["", "> ", "worker-1  | "])
@pytest.mark.parametrize("sample", [*LEAKS, PAYLOAD, json.dumps(PAYLOAD, ensure_ascii=False)])
def test_a_secret_goes_and_its_neighbours_stay(sample, prefix):
    before, after = "WORKER_TIMEOUT=60", "queue:queue_00   RUNNING   pid 1, uptime 0:00:09"
    text = "\n".join(prefix + line for line in [before, *spelled(sample).split("\n"), after])
    result = redact(text)
    assert SECRET not in result
    lines = result.split("\n")
    assert (lines[0], lines[-1], len(lines)) == (prefix + before, prefix + after, text.count("\n") + 1)
    assert redact(result) == result


@pytest.mark.parametrize("sample", EVIDENCE)
def test_evidence_is_left_alone(sample):
    assert redact(spelled(sample)) == spelled(sample)


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=§ php artisan queue:work --timeout=60",
        "DB_PASSWORD=§ JOB_TIMEOUT=120",
        "DB_PASSWORD=§ and the workers are all down",
        'environment=API_KEY="§",QUEUE_RETRY_AFTER="90"',
        "'redis' => ['password' => env('REDIS_PASSWORD', '§'), 'retry_after' => 90],",
        '{"message":"bad token=§","status":"failed"}',
        "cURL error 28 for https://example.com/v1?token=§&page=2 after 30 s",
        "read error on connection to redis://§@cache:6379",
        "A_VERY_LONG_NAME_FOR_THE_DATABASE_PASSWORD=§\nKilled",
        "A_VERY_LONG_NAME_FOR_THE_DATABASE_PASSWORD=§\nautorestart=true",
        "A_VERY_LONG_NAME_FOR_THE_DATABASE_PASSWORD=§\nmailer00mailer01  RUNNING",
        "DB_PASSWORD=§\r\nJOB_TIMEOUT=120\r\n",
    ],
)
def test_only_the_value_goes(text):
    assert redact(text.replace("§", SECRET)) == text.replace("§", "[redacted]")


@pytest.mark.parametrize(
    "value",
    [
        "4111111111111111",
        "5555 5555 5555 4444",
        "4111-1111-1111-1111",
        "3782 822463 10005",
        "DE89370400440532013000",
        "de89370400440532013000",
        "GB82 WEST 1234 5698 7654 32",
        "+14155550132",
        "+44 (0) 20 7946 0958",
        "+49 30 901820",
        "(415) 555-0132",
        "415-555-0132",
        "020 7946 0958",
        "06 39 98 12 34",
        "07700900123",
        "9e107d9d372bb6826bd81d3542a419d6",
        "k3XbW9qLz0TfYv7RmA2cN8dHs5JpE1uG",
        "k3xbw9qlz0tfyv7rma2cn8dhs5jpe1ug",
    ],
)
@pytest.mark.parametrize("line", ["No luck with {}, sorry", "{}", "RuntimeException: bad [{}].", "to={}&page=2"])
def test_personal_numbers_and_random_tokens_go_by_their_shape(value, line):
    assert redact(line.format(value)) == line.format("[redacted]")


def test_a_context_keeps_its_keys_and_stays_json():
    context = {"userId": 7, "ids": [1, 2], "job": "App\\Jobs\\Send", "attempts": 3, "name": "Dana", "paid": False}
    entry = json.loads(redact(json.dumps({"message": "Sent", "context": context, "channel": "production"})))
    hidden = {"userId": "[redacted]", "ids": ["[redacted]"] * 2, "name": "[redacted]"}
    assert entry == {"message": "Sent", "context": context | hidden, "channel": "production"}


@pytest.mark.parametrize(
    "escaped", [r"\u0026token=§", r"\\u0026token=§", r"\u0022key\u0022:\u0022§\u0022", r"§\u0040a.org"]
)
def test_escapes_of_json_hide_nothing(escaped):
    assert SECRET not in clean_text(f'{{"url":"/?a=1{spelled(escaped)}"}}')


@pytest.mark.parametrize(
    "escape", [r"\u0000", r"\\u0000", r"\ud83d", r"\uDC00", r"\u00\u000000", "\\u00\x0000", "\ud83d"]
)
@pytest.mark.parametrize("record", ['{"log":"a§b","time":"2026-03-14T10:00:00Z"}', '{"job":"a§b"}'])
def test_nothing_that_a_database_refuses_is_left_even_as_an_escape(escape, record):
    cleaned = clean_text(record.replace("§", escape))
    assert b"\0" not in cleaned.encode()
    assert not re.search(r"(?i)\\u(0000|d[89a-f])", cleaned)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ('a.ERROR: x {"error":"Mail to § timed out"}', 'a.ERROR: x {"error":"[redacted] timed out"}'),
        ("a.INFO: Imported [[7,4021],[8,4022]]", "a.INFO: Imported [[[redacted],[redacted]],[[redacted],[redacted]]]"),
        ('The command "zip -P § a.zip" failed.', 'The command "zip [redacted]" failed.'),
        (
            '{"message":"request returned status code 500:\\n{\\"a\\":\\"§ (truncated...)\\n","level":400}',
            '{"message":"request returned status code 500:\\n{\\"a\\":\\"[redacted] (truncated...)\\n","level":400}',
        ),
    ],
)
def test_what_the_diagnosis_needs_stays_beside_the_data(text, kept):
    assert redact(spelled(text)) == kept


def test_an_escaped_emoji_survives():
    assert clean_text(json.dumps({"job": "🔥"})) == '{"job": "🔥"}'


def test_a_payload_keeps_the_job_and_its_timeout():
    payload = json.loads(redact(spelled(PAYLOAD)))
    assert (payload["displayName"], payload["timeout"]) == ("App\\Jobs\\SendInvoice", 120)
    assert payload["data"]["command"] == 'O:20:"App\\Jobs\\SendInvoice":2:{[redacted]}'


def test_a_failed_insert_into_failed_jobs_keeps_the_reason():
    reason = r"Illuminate\Queue\TimeoutExceededException: App\Jobs\Send has timed out."
    result = redact(f"(SQL: insert into `failed_jobs` (`payload`, `exception`) values ({SECRET}, {reason} {SECRET}))")
    assert reason in result
    assert SECRET not in result


def test_a_key_behind_stamped_prefixes_goes():
    rows = ["-----BEGIN PRIVATE KEY-----", LONG, f"{SECRET}==", "-----END PRIVATE KEY-----", "Killed"]
    result = redact("\n".join(f"Mar 04 10:00:00 web1 php[7]: {row}" for row in rows))
    assert SECRET not in result
    assert result.endswith("php[7]: Killed")


def test_colours_and_curly_quotes_hide_nothing():
    text = f"\x1b[32mDB_PASS\x1b[0mWORD\x1b[0m={SECRET}\n‘password’\xa0=>\xa0‘{SECRET}’\nAPI_\u200bKEY={SECRET}"
    assert SECRET not in clean_text(text)


FRAGMENTS = sorted({part for sample in LEAKS + EVIDENCE for part in re.split(r"(\W)", spelled(sample))})
MIXED_LINES = st.lists(st.sampled_from(LEAKS + EVIDENCE).map(spelled), max_size=6).map("\n".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.one_of(st.text(), MIXED_LINES, st.lists(st.sampled_from(FRAGMENTS)).map("".join)))
def test_any_text_keeps_its_lines_and_is_redacted_once_and_for_all(text):
    result = redact(text)
    assert result.count("\n") == text.count("\n")
    assert redact(result) == result
