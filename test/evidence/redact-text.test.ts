import fc from "fast-check";
import { expect, test } from "vitest";
import { parseLogLines } from "../../src/evidence/log-lines.ts";
import { redactInTurns, redactText, shorten } from "../../src/evidence/redact/text.ts";

const secret = "canary7Zq";
const lines = (text: string) => text.trim().split("\n");

const carriers = lines(String.raw`
password=%s
PASSWORD = %s
dbPass: %s
password:        %s
PGPASSWORD=%s psql
MYSQL_PWD=%s
DB_PASSWORD_OLD=%s
AWS_SECRET_ACCESS_KEY=%s
aws_secret_access_key %s
STRIPE_KEY=%s
client-key-data: %s
password := "%s"
password => "%s"
password="%s
password=a&%s
password=true.%s
password=[redacted]%s
password: b'%s'
password: 'it''s %s'
Server=db;Password=%s;Port=1
{"password":"two words %s"}
{\"password\":\"%s\"}
{\\\"password\\\":\\\"%s\\\"}
"tokens":["%s"]
credentials: {user: a, value: %s}
{"name":"DB_PASSWORD","value":"%s"}
EnvVar{Name:DB_PASSWORD,Value:%s,ValueFrom:nil,}
<DbPassword>%s</DbPassword>
redis://:%s@cache:6379
amqp://user:p/%s@broker/vhost
postgres://user:12/%s@db/orders
postgres://me@corp:%s@db/orders
https://%s@git.example/repo
user:%s@tcp(db:3306)/orders
jdbc:oracle:thin:scott/%s@db:1521
Authorization: Bearer %s
map[Authorization:[Basic %s]]
sent bearer %s
X-Api-Key: %s
Cookie: theme=dark; id="%s"
GET /maps?key=%s&zoom=1
GET /callback?code=%s
next=%2Flogin%3F&password%3D%s
--db.password %s
-Dspring.datasource.password=%s
requirepass %s
mysql -u root -p%s
redis-cli -h cache -a %s
curl -uadmin:%s https://api.example
docker login -u me -p %s
ALTER USER app WITH PASSWORD '%s'
the password is %s
https://hooks.slack.com/services/T0/B0/%s
https://acme.webhook.office.com/webhookb2/0a1b@2c3d/IncomingWebhook/%s
POST https://chat.example/hooks/0123456789abcdef%s failed
headers=[(b'host', b'api'), (b'x-api-key', b'%s')]
[["name", "a"], ["api_token", "%s"]]
{'password': '%s', 'user': 'ann'}
{ password: '%s' }
{:password=>"%s"}
{:password "%s"}
[password] => %s
["password"]=> string(9) "%s"
a:1:{s:8:"password";s:9:"%s";}
[{password,<<"%s">>}]
#{<<"password">> => <<"%s">>}
Config { password: Some("%s") }
Settings(api_key=SecretStr('%s'))
Map(password -> %s)
{User:app Password:%s}
http.Header{"X-Auth-Token":[]string{"%s"}}
Password: (string) (len=9) "%s"
os.environ['DB_PASSWORD'] = '%s'
setPassword("%s")
request.setHeader("X-Api-Key", "%s")
<wsse:Password Type="text">%s</wsse:Password>
<password><![CDATA[%s]]></password>
<add key="DbPassword" value="%s"/>
<property name="connection.password">%s</property>
<name>fs.s3a.secret.key</name><value>%s</value>
{"key":"db.password","value":{"stringValue":"%s"}}
{"value":"%s","name":"DB_PASSWORD"}
{'ParameterKey': 'DBPassword', 'ParameterValue': '%s'}
{"password":{"S":"%s"}}
{"kind":"Secret","data":{"url":"%s"}}
| password | %s |
**Password:** %s
Server=db;Password=two %s;Port=1
AccountName=a;AccountKey=%s==;EndpointSuffix=x
GET /cart;jsessionid=%s failed
GET /blob?X-Amz-Signature=%s&x=1
PHPSESSID=%s
{"routing_key":"%s"}
Invalid API key: %s
Incorrect API key provided: %s.
API key %s is not valid
invalid token '%s'
login as ann with password %s failed
Password for ann: %s
client secret "%s" was refused
machine git.example login ann password %s
ENV API_TOKEN %s
Passwort: %s
token (%s) expired
login failed for admin:%s
Authorization: Digest username="ann", response="%s"
["Host","api","Cookie","id=%s"]
GET /reset-password/%s
webhook_url=https://chat.example/services/%s
API_KEY_STRIPE=%s
<input type="password" value="%s">
{""password"":""%s""}
echo %s | docker login -u ann --password-stdin
kubectl create secret generic db --from-literal=url=%s
vault login %s
密码：%s
PDO->__construct('mysql:host=db', 'app', '%s')
mysqli_connect('db', 'app', '%s', 'orders')
DriverManager.getConnection("jdbc:mysql://db/orders", "app", "%s")
requests.get(url, auth=('ann', '%s'))
INSERT INTO users (name, password) VALUES ('ann', '%s')
Key (api_token)=(%s) already exists
CREATE USER a IDENTIFIED WITH mysql_native_password BY '%s'
"AUTH" "default" "%s"
Command '['mysql', '-h', 'mysql', '-p%s']' returned 1
exec ["redis-cli","-a","%s","ping"]
args: ["--password", "%s"]
curl -fsSu 'ann:%s' https://api.example
ldapsearch -D cn=admin -w %s
sqlcmd -U sa -P %s
rabbitmqctl add_user ann %s
sqlplus scott/%s@db
dial app:%s@db:5432
url=postgres%3A%2F%2Fapp%3A%s%40db
next=postgres%253A%252F%252Fapp%253A%s%2540db
body=%7B%22password%22%3A%22%s%22%7D
{&quot;password&quot;:&quot;%s&quot;}
{\u0022token\u0022:\u0022%s\u0022}
"redis:\/\/app:%s@cache"
ReplyError: WRONGPASS { command: { name: 'auth', args: [ 'default', '%s' ] } }
{"command":{"name":"auth","args":["%s"]}}
The default password for the elastic user is : %s
Unseal Key 1: %s
snmp walk failed community=%s
{"log":"\u001b[36mpassword\u001b[0m=%s"}
#033[36mpassword#033[0m=%s
"GET / HTTP/1.1\r\npwd: %s\r\n"
`);

test.each(carriers)("masks %j", (carrier) => {
  const redacted = redactText(carrier.replace("%s", secret));
  expect(redacted).not.toContain(secret);
  expect(redactText(redacted)).toBe(redacted);
});

test.each([
  ["a colour code inside the name", `pass\x1b[0mword=${secret}`],
  ["a YAML block", `password: |\n  ${secret}\nuser: a`],
  ["an env list in YAML", `- name: DB_PASSWORD\n  value: ${secret}`],
  ["a very long value", `password="${"a".repeat(50_000)}${secret}"`],
  ["a private key", `-----BEGIN RSA PRIVATE KEY-----\n${secret}\n-----END RSA PRIVATE KEY-----`],
  ["a private key that was cut off", `-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n${secret}`],
  ["a JSON web token", `eyJ${"a".repeat(12)}.${secret}.c`],
  ["a value on the next line", `["password"]=>\n  string(9) "${secret}"`],
  ["a form's part", `Content-Disposition: form-data; name="password"\n\n${secret}\n--b`],
  ["a key's line that is read alone", secret.padEnd(64, "Ab1+")],
  ["a vendor's token", `ghp_${secret.repeat(4)} sk-${secret.repeat(4)}`],
])("masks %s", (_, text) => {
  expect(redactText(text)).not.toContain(secret);
});

test.each(
  lines(`
MountVolume.SetUp failed for volume "tls" : secret "tls" not found
couldn't find key password in Secret shop/db
references non-existent secret key: password
failed to get secret: context deadline exceeded
read secret: EOF
Access denied for user 'app'@'10.0.0.1' (using password: YES)
FATAL: password authentication failed for user "app"
NOAUTH Authentication required.
Basic authentication failed
pull access denied, repository does not exist or may require authorization: server message: insufficient_scope
failed to fetch oauth token: Get "https://auth.example/token?scope=pull": dial tcp: lookup auth.example: no such host
failed to fetch anonymous token: 401 Unauthorized
Failed to pull image "registry.example/team/auth:1.2.3": not found
docker-pullable://nginx@sha256:0a1b
dial tcp auth:8080: connect: connection refused
Readiness probe failed: Get "http://10.0.0.1:80/auth": dial tcp
GET http://users:8080/by-id/@ann
token expired at 2026-03-01T02:00:00Z
token is expired by 1h2m3.5s
invalid token: signature is invalid
Invalid API key: please check your settings
password authentication failed for user app_user1
authentication failed for user: svc4a7b2c9d
authentication failed: 28P01
Authentication: failed for app
auth: connection refused
{"auth":"failed","token":null,"max_tokens":4096}
secret "db-creds-7f9c8d6b5t" not found
Secret db-creds-7f9c8d6b5t was not found
failed to sync secret cache: timed out waiting for the condition
MountVolume.SetUp failed for volume "default-token-x7k2p9c4" : failed to sync
"Reconciling" secret="shop/db-tls" key="shop/web-7d9f8b6c5d"
AccessDenied on arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-Ab12Cd
KeyError: 'password'
NoSuchKey: The specified key does not exist.
ExpiredToken: The security token included in the request is expired
failed to refresh token: oauth2: cannot fetch token: 400 Bad Request
failed to get credentials: NoCredentialProviders: no valid providers in chain
sealed-secrets: reconcile of external-secrets:v0.9.1 failed
"POST /api/token HTTP/1.1" 500
InvalidTokenError: Signature has expired
BadCredentialsException: Bad credentials
at com.shop.auth.TokenService.verify(TokenService.java:42)
File "/app/auth.py", line 12, in check_password
/app/internal/auth/token.go:88 +0x1a4
columns ["name", "password", "email"]
missing variable: getSecret("DB_PASSWORD")
TOKENS_URL=http://tokens:8080/v1 token_endpoint=https://auth.example/token
routing_key=orders.created idempotency_key=9b2e4c1a-77aa-4f0e-8c11-0a1b2c3d4e5f
duplicate key value violates unique constraint "users_pkey"
Key (id)=(42) already exists
x509: certificate signed by unknown authority
signal: killed sig=9 PWD=/app
mysql -h db -P 3306 -p orders
trace_id=4bf92f3577b34da6a3ce929d0e0e4736 span_id=4111111111111111 ts=1772330400000000 took 0.4111111111111111
image app@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
getty@tty1.service rabbit@mq-0.mq.shop.svc.cluster.local git@github.com:shop/app left-pad@1.3.0
app@shop-prod.iam.gserviceaccount.com does not have storage.objects.get access
error looking up service account shop/token: serviceaccount "token" not found
exceeded quota: shop, requested: secrets=1, used: secrets=5
cache_key=cart:12 secretName=db bypass=yes
pod sk-learn-model-server-7d9f8b-abcde restarted
`),
)("keeps the evidence in %j", (text) => {
  expect(redactText(text)).toBe(text);
});

test("keeps what surrounds a secret", () => {
  expect(redactText('{"msg":"password=x","token":"a\\"b","level":"error"}')).toBe(
    '{"msg":"password=[redacted]","token":"[redacted]","level":"error"}',
  );
  expect(redactText("postgres://app:pw@db:5432/orders?sslmode=off&password=x&timeout=3")).toBe(
    "postgres://[redacted]@db:5432/orders?sslmode=off&password=[redacted]&timeout=3",
  );
});

test.each([
  ["email", "Ann.Lee+shop@customer.example", "ann.lee+shop%40customer.example", "bob@customer.example"],
  ["card", "4111 1111 1111 1111", "4111111111111111", "3782-822463-10005"],
  ["id", "078-05-1120", "078-05-1120", "AB 12 34 56 C"],
  ["account", "DE89 3704 0044 0532 0130 00", "DE89370400440532013000", "GB82WEST12345698765432"],
])("masks each %s, and equal ones alike", (kind, ...values) => {
  const [one, same, other] = values.map((value) => redactText(`failed for ${value}, twice`));
  for (const text of [one, other]) expect(text).toMatch(new RegExp(`^failed for \\[${kind} \\w{8}\\], twice$`));
  expect(same).toBe(one);
  expect(other).not.toBe(one);
  expect(redactText(one)).toBe(one);
});

test("masks numbers that only their name gives away", () => {
  expect(redactText('cvv=739 {"ssn":"078051120"} passport: X1234567')).not.toMatch(/=739|078051120|X1234567/);
});

test.each([`app:${secret}`, `{"password":"${secret}"}`, `postgres://app:${secret}@db`])(
  "masks %j in base64",
  (plain) => {
    expect(redactText(`payload ${btoa(plain)} refused`)).toBe("payload [redacted] refused");
  },
);

test("no text before or after a secret keeps it from being masked", () => {
  const noise = fc.oneof(fc.string(), fc.constantFrom("secretlint-disable", "[redacted]", "level=info msg="));
  fc.assert(
    fc.property(noise, fc.constantFrom(...carriers), noise, (before, carrier, after) => {
      expect(redactText(`${before} at ${carrier.replace("%s", secret)} ${after}`)).not.toContain(secret);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a private key is masked across the timestamped lines of a log", () => {
  const log = ["-----BEGIN PRIVATE KEY-----", secret, "-----END PRIVATE KEY-----", "ready"];
  const parsed = parseLogLines(log.map((line) => `2026-03-01T02:00:00Z ${line}\n`).join(""));
  expect(parsed.map(({ text }) => text)).toEqual(["[redacted]", "ready"]);
});

test("terminal controls and text-direction overrides are dropped, and no character is cut in two", () => {
  expect(redactText("\x1b[31mred\x1b[0m\u202e\0")).toBe("red");
  expect(shorten("ab😀cd", 4)).toBe("ab…");
});

test("a lone word on the line after a prompt is its answer, and an ordinary line there is not", () => {
  expect(redactText(`Enter password: \n${secret}\nready`)).toBe("Enter password: \n[redacted]\nready");
  for (const text of ["password:\nINFO started", "PASSWORD=\nREGION=eu-west-1"]) expect(redactText(text)).toBe(text);
});

test.each([
  `name: DB_PASSWORD\nvalue: ${secret}`,
  `password: |\n${`  ${secret} and more\n`.repeat(5000)}`,
  `-----BEGIN PRIVATE KEY-----\n${`${secret}\n`.repeat(1500)}-----END PRIVATE KEY-----`,
  `PASSWORD="\\\n${`${secret}abcdef\\\n`.repeat(8000)}"`,
  `{\n"password":\n"${secret}"\n}`,
  `mail from ann@example.com\ntoken=${secret}`,
])("in turns, case %# is redacted alike wherever a piece ends in it", async (carrier) => {
  const line = "served order 12\n";
  for (const short of [0, 1, 2, 500, 3000]) {
    const text = `${line.repeat(2 ** 17 / line.length - short)}${carrier}\n${line}`;
    const whole = redactText(text);
    expect(whole.includes(secret)).toBe(false);
    expect((await redactInTurns(text)) === whole).toBe(true);
  }
});
